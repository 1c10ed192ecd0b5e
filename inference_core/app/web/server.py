"""The server: on loopback, with a private folder that does not outlive it."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from inference_core.app.web.storage import Storage
from inference_core.errors import InputError
from inference_core.leftovers import owned_folder, remove_even_if_killed

HOST = "127.0.0.1"
SWEEP_SECONDS = 10


def serve(port: int, options: Mapping[str, Any], announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `options` are those of `estimate` that the page does not offer."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from error
    with listener, owned_folder(Path(tempfile.gettempdir()).resolve(), "mandiblesex-web-", 0o700) as root:
        remove_even_if_killed(root)
        storage = Storage(root)
        threading.Thread(target=_keep_sweeping, args=(storage,), daemon=True).start()
        _settle_gradio(storage)
        _run(listener, storage, options, announce)


def _keep_sweeping(storage: Storage) -> NoReturn:
    while True:
        time.sleep(SWEEP_SECONDS)
        storage.sweep()


def _settle_gradio(storage: Storage) -> None:
    """Before it is imported. Settings left by other apps could share files or start more servers."""
    for name in [name for name in os.environ if name.startswith("GRADIO_")]:
        del os.environ[name]
    os.environ.update(GRADIO_TEMP_DIR=str(storage.uploads), GRADIO_ANALYTICS_ENABLED="False")


def _run(
    listener: socket.socket, storage: Storage, options: Mapping[str, Any], announce: Callable[[str], None]
) -> None:
    import gradio
    import uvicorn
    from fastapi import FastAPI

    from inference_core.app.web import page
    from inference_core.app.web.guard import MAX_UPLOAD_BYTES, Guard

    app = FastAPI(openapi_url=None)
    app.middleware("http")(Guard(storage))
    gradio.set_static_paths(storage.results)  # so that they are served in place, and never copied
    gradio.mount_gradio_app(
        app,
        page.build(storage, options),
        "/",
        max_file_size=MAX_UPLOAD_BYTES,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        theme=page.THEME,
        css=page.STYLE,
    )
    # While the user looks for a file, so that the first CT does not wait for MONAI.
    threading.Thread(target=import_module, args=("inference_core.segmentation.segmenter",)).start()
    announce(f"http://{HOST}:{listener.getsockname()[1]}")
    settings = uvicorn.Config(app, log_level="critical", ws="none", timeout_graceful_shutdown=1)
    uvicorn.Server(settings).run([listener])
