"""The process that holds one model: orders come on standard input, events leave on standard output."""

import os
import sys
import threading
from queue import SimpleQueue

import msgspec

from evald.engine.hf.protocol import Ask, Event, Failed, Notice, Order
from evald.wire.messages import Cause, Failure

# transformers would otherwise fetch compiled code from the Hub, and report on its use.
_ENVIRONMENT = {"USE_HUB_KERNELS": "NO", "HF_HUB_DISABLE_TELEMETRY": "1"}


def main(name: str) -> None:
    os.environ.update(_ENVIRONMENT)
    # Threads that spin as they wait make a step several times slower once another program wants a core.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    events = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's print must not pass for an event

    def emit(event: Event) -> None:
        events.write(msgspec.json.encode(event) + b"\n")
        events.flush()

    # Imported once the environment is set, since the libraries read it as they load.
    from evald.engine.hf.generation import Generator
    from evald.engine.hf.loading import describe, load

    orders: SimpleQueue[Order] = SimpleQueue()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    try:
        generator = Generator(load(name, lambda text: emit(Notice(text))), emit)
        while True:
            while not (generator.busy and orders.empty()):
                order = orders.get()
                if isinstance(order, Ask):
                    generator.add(order.ticket, order.request)
                else:
                    generator.cancel(order.ticket)
            generator.step()
    except Failure as failure:
        emit(Failed(None, failure.cause, str(failure)))
    except Exception as error:
        emit(Failed(None, Cause.MODEL_UNUSABLE, f"cannot run {name}: {describe(error)}"))
    os._exit(1)  # a normal exit would wait for the listener's hold on standard input


def _listen(orders: SimpleQueue[Order]) -> None:
    try:
        for line in sys.stdin.buffer:
            orders.put(msgspec.json.decode(line, type=Order))
    finally:
        os._exit(1)  # the engine is gone, perhaps killed, and nobody wants the replies


if __name__ == "__main__":
    main(sys.argv[1])
