"""The types of Codex's records: those that are read, and those that are known to add nothing to them."""

CALLS = {"function_call", "custom_tool_call", "local_shell_call"}
OUTPUTS = {"function_call_output", "custom_tool_call_output"}
ITEMS = {"message", "agent_message", "web_search_call", *CALLS, *OUTPUTS}
TURN_ENDS = {"task_complete", "turn_complete", "turn_aborted", "error", "thread_rolled_back"}
TURN_STARTS = {"task_started", "turn_started"}

WITHOUT_PAYLOAD_TYPE = {"session_meta", "turn_context", "compacted"}
PAYLOAD_TYPES = {
    "response_item": ITEMS,
    "event_msg": {
        *TURN_STARTS,
        *TURN_ENDS,
        "entered_review_mode",
        "item_completed",
        "patch_apply_end",
        "thread_goal_updated",
        "thread_name_updated",
        "token_count",
        "user_message",
    },
    "retained_context": {"verified_answer"},
    "realtime_item": {"transcript_segment", "frame"},
}

SKIPPED = {
    # Records
    "dynamic_tools_updated",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "security_risk_score",
    "token_usage_record",
    "world_state",
    # Response items
    "additional_tools",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "configuration_update",
    "context_compaction",
    "ghost_snapshot",
    "image_generation_call",
    "reasoning",
    "tool_search_call",
    "tool_search_output",
    # Events
    "agent_message",
    "agent_reasoning",
    "agent_reasoning_raw_content",
    "background_event",
    "collab_agent_interaction_end",
    "collab_agent_spawn_end",
    "collab_close_end",
    "collab_resume_end",
    "collab_waiting_end",
    "context_compacted",
    "dynamic_tool_call_request",
    "dynamic_tool_call_response",
    "exec_command_end",
    "exited_review_mode",
    "guardian_assessment",
    "image_generation_end",
    "mcp_tool_call_end",
    "stream_error",
    "sub_agent_activity",
    "thread_settings_applied",
    "undo_completed",
    "view_image_tool_call",
    "warning",
    "web_search_end",
    # Retained context
    "accepted_file_audio",
    "delivered_assistant_message",
    # Voice
    "bem_item_promoted",
    "realtime_session_closed",
    "realtime_session_started",
    "session_input_saved",
    "turn_input_accepted",
}

COMPLETED_ITEMS = {
    "AgentMessage",
    "CollabAgentToolCall",
    "CommandExecution",
    "ContextCompaction",
    "DynamicToolCall",
    "EnteredReviewMode",
    "ExitedReviewMode",
    "Extension",
    "FileChange",
    "FunctionCallOutput",
    "HookPrompt",
    "ImageGeneration",
    "ImageView",
    "McpToolCall",
    "Plan",
    "Reasoning",
    "Sleep",
    "SubAgentActivity",
    "UserMessage",
    "WebSearch",
}
"""The types of the item in an `item_completed` event."""
