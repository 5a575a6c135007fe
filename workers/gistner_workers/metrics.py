"""The server's Prometheus metrics. No label holds anything that a caller wrote."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)

CALL_SECONDS = Histogram(
    "gistner_call_seconds", "Calls and their times", ["method", "code"], buckets=_SECONDS
)
DOCUMENTS = Counter("gistner_documents", "Documents answered", ["model", "outcome"])
STAGE_SECONDS = Histogram(
    "gistner_stage_seconds", "A batch's time in each stage", ["stage"], buckets=_SECONDS
)
BATCH_DOCUMENTS = Histogram("gistner_batch_documents", "Batch sizes", buckets=[2**n for n in range(10)])
QUEUED_DOCUMENTS = Gauge("gistner_queued_documents", "Documents that wait for a worker")
QUEUED_BYTES = Gauge("gistner_queued_bytes", "How much of the queue is taken")
WORKERS = Gauge("gistner_workers", "Workers that are ready")
RESTARTS = Counter("gistner_worker_restarts", "Workers replaced", ["reason"])
RETRIES = Counter("gistner_retried_documents", "Documents sent again, after a worker was lost")
RELOADS = Counter("gistner_reloads", "Reloads", ["outcome"])
