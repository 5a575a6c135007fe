from typing import Annotated

from typer import Option

from gistner import GistnerError


def serve(
    models: Annotated[
        list[str] | None,
        Option(
            "--model", "-m", help="A ready-made model, folder or Hugging Face name.", show_default="zh-news"
        ),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")] = 50051,
    workers: Annotated[int, Option(min=1, max=256, help="Ray workers, which divide the cores.")] = 1,
    selector: Annotated[str | None, Option(help="Use this selector in place of the model's.")] = None,
    decoder: Annotated[str | None, Option(help="Use this decoder in place of the model's.")] = None,
) -> None:
    """Serve a model over gRPC, from workers in a Ray of its own."""
    if models and len(models) > 1:
        raise GistnerError("A server holds one model. Start a server for each, on its own port.")
    from gistner_workers.server import run_server

    run_server(
        {"model": models[0] if models else None, "selector": selector, "decoder": decoder}, port, workers
    )
