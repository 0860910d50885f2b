"""Just enough of MongoDB's protocol to send one command, so that this example needs no library."""
import socket
import struct

OP_MSG = 2013
NUMBERS = {1: "<d", 8: "<?", 9: "<q", 16: "<i", 17: "<Q", 18: "<q"}


class ObjectId(bytes):
    pass


def encode(document):
    body = b""
    for name, value in document.items() if isinstance(document, dict) else enumerate(document):
        if value is None:
            kind, data = 10, b""
        elif isinstance(value, ObjectId):
            kind, data = 7, value
        elif isinstance(value, str):
            kind, data = 2, struct.pack("<i", len(value.encode()) + 1) + value.encode() + b"\0"
        elif isinstance(value, (dict, list)):
            kind, data = 3 if isinstance(value, dict) else 4, encode(value)
        else:
            kind = {float: 1, bool: 8, int: 18}[type(value)]
            data = struct.pack(NUMBERS[kind], value)
        body += bytes([kind]) + str(name).encode() + b"\0" + data
    return struct.pack("<i", len(body) + 5) + body + b"\0"


def decode(data):
    document, at = {}, 4
    while kind := data[at]:
        end = data.index(0, at + 1)
        name, at = data[at + 1:end].decode(), end + 1
        length = int.from_bytes(data[at:at + 4], "little")
        if kind in NUMBERS:
            size, value = struct.calcsize(NUMBERS[kind]), struct.unpack_from(NUMBERS[kind], data, at)[0]
        elif kind == 2:
            size, value = length + 4, data[at + 4:at + 3 + length].decode()
        elif kind in (3, 4):
            size, value = length, decode(data[at:at + length])
        elif kind == 7:
            size, value = 12, ObjectId(data[at:at + 12])
        else:  # binary data, which nothing here reads, or null
            size, value = {5: length + 5, 10: 0}[kind], None
        document[name], at = list(value.values()) if kind == 4 else value, at + size
    return document


def connect(address, timeout):
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)), timeout)


def send(connection, database, command):
    """Returns the reply, and closes the connection. Any failure is an OSError."""
    body = bytes(5) + encode({**command, "$db": database})
    with connection, connection.makefile("rb") as replies:
        connection.sendall(struct.pack("<iiii", len(body) + 16, 1, 0, OP_MSG) + body)
        length = int.from_bytes(replies.read(4), "little")
        reply = replies.read(max(0, length - 4))
    if length == 0 or len(reply) < length - 4:
        raise ConnectionError("the server closed the connection")
    return decode(reply[17:])
