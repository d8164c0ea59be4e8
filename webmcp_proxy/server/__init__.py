"""The process around the app: listening, workers, reloads, logs and metrics."""
