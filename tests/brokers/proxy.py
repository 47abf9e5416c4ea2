"""A proxy in front of the tests' own broker, which can lose, delay or falsify one request."""

import asyncio
import struct
from contextlib import asynccontextmanager, closing, suppress

OFFSET_FETCH, END_TXN, TXN_OFFSET_COMMIT = 9, 26, 28


async def read_frame(reader):
    size = await reader.readexactly(4)
    return size + await reader.readexactly(int.from_bytes(size))


class Proxy:
    def __init__(self, front, back):
        self.address, self._back = f"127.0.0.1:{front}", back
        self._tricks, self._held = {}, None

    def has_played(self):
        return not any(self._tricks.values())

    def before(self, api_key, action):
        """Await `action` before the next request of this kind goes through."""

        async def trick(request, forward):
            await action()
            return await forward(request)

        self._tricks.setdefault(api_key, []).append(trick)

    def lose_replies(self, api_key, count=1):
        async def trick(request, forward):
            await forward(request)

        self._tricks[api_key] = [trick] * count

    def hold(self, api_key):
        """Hang up on the next request of this kind, and keep it for `deliver_late`."""

        async def trick(request, forward):
            self._held = request

        self._tricks[api_key] = [trick]

    async def deliver_late(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self._back)
        with closing(writer):
            writer.write(self._held)
            await read_frame(reader)

    def refuse_offset_reads(self, error_code, count):
        """As a coordinator does while it loads or after it has moved: an error, and no partitions."""

        async def trick(request, forward):
            return struct.pack(">i4sbibhb", 13, request[8:12], 0, 0, 1, error_code, 0)

        self._tricks[OFFSET_FETCH] = [trick] * count

    async def serve(self, client_reader, client):
        broker_reader, broker = await asyncio.open_connection("127.0.0.1", self._back)

        async def forward(request):
            broker.write(request)
            return await read_frame(broker_reader)

        with closing(client), closing(broker), suppress(EOFError, ConnectionError, asyncio.CancelledError):
            while True:
                request = await read_frame(client_reader)
                tricks = self._tricks.get(int.from_bytes(request[4:6]))
                reply = await (tricks.pop(0)(request, forward) if tricks else forward(request))
                if reply is None:
                    break
                client.write(reply)


@asynccontextmanager
async def open_proxy(front, back):
    proxy = Proxy(front, back)
    with closing(await asyncio.start_server(proxy.serve, "127.0.0.1", front)):
        yield proxy
