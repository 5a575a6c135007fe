from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gistner import GistnerError


def _option(panel: str, text: str, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, **settings)


def _file(text: str) -> Any:
    return _option("Access", text, exists=True, dir_okay=False)


def serve(
    models: Annotated[
        list[str] | None,
        _option(
            "Models",
            "A ready-made model, folder or Hugging Face name, or NAME=MODEL. May be repeated.",
            *("--model", "-m"),
            show_default="zh-news",
        ),
    ] = None,
    selector: Annotated[str | None, _option("Models", "Use this selector in place of the models'.")] = None,
    decoder: Annotated[str | None, _option("Models", "Use this decoder in place of the models'.")] = None,
    allow_selector: Annotated[list[str] | None, _option("Models", "A request may choose this too.")] = None,
    allow_decoder: Annotated[list[str] | None, _option("Models", "A request may choose this too.")] = None,
    overrides: Annotated[
        list[str] | None, _option("Models", "Change the models' option, as in decoder.width=8.", "--set")
    ] = None,
    runtime: Annotated[
        str | None, _option("Models", "onnx, torch, torch-bf16 or torch-fp16.", show_default="the best there")
    ] = None,
    ray_address: Annotated[
        str, _option("Workers", "local for a Ray of its own, or a cluster: auto or HOST:PORT.")
    ] = "local",
    workers: Annotated[int, _option("Workers", "The fewest Ray workers.", min=1, max=1024)] = 1,
    max_workers: Annotated[
        int | None, _option("Workers", "The most, under load.", min=1, max=1024, show_default="--workers")
    ] = None,
    cores_per_worker: Annotated[
        int | None, _option("Workers", "Cores.", min=1, show_default="an equal part; on a cluster, 1")
    ] = None,
    gpus_per_worker: Annotated[float, _option("Workers", "1, or a part such as 0.5.", min=0, max=1)] = 0,
    idle_seconds: Annotated[
        float, _option("Workers", "Retire a worker when nothing has queued for this long.", min=1)
    ] = 120,
    worker_timeout: Annotated[
        float, _option("Workers", "Seconds for a batch, after which its worker counts as hung.", min=1)
    ] = 60,
    host: Annotated[str, _option("Access", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, _option("Access", "0 picks a free one.", min=0, max=65535)] = 50051,
    tls_cert: Annotated[Path | None, _file("The server's certificate chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, _file("Its key.")] = None,
    tls_client_ca: Annotated[Path | None, _file("Callers need a certificate from this authority.")] = None,
    token_file: Annotated[Path | None, _file("Callers need one of these bearer tokens, one a line.")] = None,
    insecure: Annotated[
        bool, _option("Access", "Listen beyond loopback without TLS and authentication.", "--insecure")
    ] = False,
    queue_mb: Annotated[int, _option("Running", "Requests that may wait, in MiB.", min=1)] = 32,
    drain_seconds: Annotated[float, _option("Running", "The time for calls to end at a stop.", min=0)] = 25,
    metrics_port: Annotated[
        int | None, _option("Running", "Serve Prometheus metrics here.", min=0, max=65535)
    ] = None,
    metrics_host: Annotated[str, _option("Running", "The address for the metrics.")] = "127.0.0.1",
) -> None:
    """Serve models over gRPC, from Ray workers. SIGHUP reloads them."""
    if max_workers and max_workers < workers:
        raise GistnerError(f"--max-workers is {max_workers}, which is less than --workers, {workers}.")
    from gistner_workers.catalogue import Catalogue, named_models
    from gistner_workers.cluster import Placement
    from gistner_workers.pool import Sizing
    from gistner_workers.security import Access
    from gistner_workers.server import Settings, run_server

    access = Access(host, port, tls_cert, tls_key, tls_client_ca, token_file, insecure)
    catalogue = Catalogue(
        named_models(models or ()),
        selector,
        decoder,
        allow_selector or (),
        allow_decoder or (),
        runtime,
        overrides or (),
    )
    run_server(
        Settings(
            catalogue,
            access,
            Placement(ray_address, cores_per_worker, gpus_per_worker),
            Sizing(workers, max_workers or workers, idle_seconds, worker_timeout),
            queue_mb * 2**20,
            drain_seconds,
            None if metrics_port is None else (metrics_host, metrics_port),
        )
    )
