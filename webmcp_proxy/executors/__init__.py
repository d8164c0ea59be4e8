"""The [[tools]] that the proxy runs itself: executors, the exec route and MCP."""
