"""The built-in components. They use the same hooks and API as any other plugin."""
