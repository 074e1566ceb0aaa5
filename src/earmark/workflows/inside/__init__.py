"""What a session is told and offered, through hooks and MCP tools."""
