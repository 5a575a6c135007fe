"""The gRPC front and the Ray workers behind it."""
