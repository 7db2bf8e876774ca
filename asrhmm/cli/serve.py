"""`asrhmm serve`."""

import contextlib
from typing import Annotated

from typer import Option

from asrhmm.cli import report
from asrhmm.cli.options import with_decoding_options
from asrhmm.errors import missing_extra
from asrhmm.server.config import MEGABYTE, Config, Limits
from asrhmm.settings import Decoding

_EXTRA = ("starlette", "uvicorn", "websockets", "python_multipart", "wyoming")


@with_decoding_options
def serve(
    decoding: Decoding,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = Config.host,
    port: Annotated[
        int, Option(min=0, max=65535, help="For the page, Vosk's protocol and OpenAI's.")
    ] = Config.port,
    wyoming_port: Annotated[
        int | None, Option(min=0, max=65535, help="Also speak Wyoming, usually on 10300.")
    ] = None,
    token: Annotated[
        str | None, Option(envvar="ASRHMM_TOKEN", help="A secret that clients must present.")
    ] = None,
    allow_unauthenticated: Annotated[
        bool,
        Option("--allow-unauthenticated", help="Serve other machines what no token protects."),
    ] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which clients reach us.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Another site whose pages may call us.")
    ] = None,
    vosk_sample_rate: Annotated[
        int, Option(min=4000, max=192000, help="For Vosk clients that state none.")
    ] = Config.vosk_sample_rate,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="Decoding threads. Default: one a core.")
    ] = None,
    max_streams: Annotated[int, Option(min=1)] = Limits.streams,
    max_upload_mb: Annotated[int, Option(min=1)] = Limits.upload_bytes // MEGABYTE,
    idle_seconds: Annotated[float, Option(min=0.1, max=86400)] = Limits.idle_seconds,
) -> None:
    """Serve a web page, and the Vosk, OpenAI and Wyoming protocols."""
    from importlib.util import find_spec

    from joblib import cpu_count

    if not all(map(find_spec, _EXTRA)):
        raise missing_extra("server", "the server")
    from asrhmm.server.running import Server

    limits = Limits(max_streams, upload_bytes=max_upload_mb * MEGABYTE, idle_seconds=idle_seconds)
    config = Config(
        host=host,
        port=port,
        wyoming_port=wyoming_port,
        token=token,
        allow_unauthenticated=allow_unauthenticated,
        allowed_hosts=tuple(allow_host or ()),
        allowed_origins=tuple(origin.rstrip("/").lower() for origin in allow_origin or ()),
        vosk_sample_rate=vosk_sample_rate,
        jobs=jobs or cpu_count(),
        limits=limits,
    )
    server = Server(config, decoding.on_enough_cores())
    name = f"[{host}]" if ":" in host else host
    if server.wyoming_port:
        report(f"Wyoming at tcp://{name}:{server.wyoming_port}")
    report(f"serving http://{name}:{server.port}/ until Ctrl-C")
    with contextlib.suppress(KeyboardInterrupt):
        server.run()
