"""What capture and the brief know of human language: sentences, terms, and one module of cues each."""
