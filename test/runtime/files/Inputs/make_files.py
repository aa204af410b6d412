"""Writes small files of one format, sound and damaged, into the current folder: make_files.py FORMAT."""

import gzip
import json
import struct
import sys
import zlib
from pathlib import Path


def npy(descr, shape, data=b"", header=None):
    text = (header or repr({"descr": descr, "fortran_order": False, "shape": shape})).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + data


def npy_files():
    sound = npy("<f4", (2,), struct.pack("<2f", 1.5, -2))
    packed = gzip.compress(sound)
    return {
        "sound.npy": sound,
        "members.npy.gz": gzip.compress(sound[:20]) + gzip.compress(sound[20:]),
        "python2.npy": npy("", (), b"\7", '{"shape": (1L,), "descr": "|u1", "fortran_order": False}'),
        "flags.npy": npy("|b1", (2,), b"\0\2"),
        "i8.npy": npy("|i1", (1,), b"\xff"),
        "u32.npy": npy(">u4", (1,), b"\xff\xff\xff\xfe"),
        "i64.npy": npy("<i8", (1,), bytes(8)),
        "tie.npy": npy("<i8", (1,), struct.pack("<q", 2**53 + 3)),
        "complex.npy": npy("<c8", (1,), bytes(8)),
        "records.npy": npy([("a", "<f4")], (1,), bytes(4)),
        "nine_axes.npy": npy("<f4", (1,) * 9, bytes(4)),
        "negative.npy": npy("<f4", (-1,)),
        "overflow.npy": npy("<f4", (1 << 40, 1 << 40)),
        "huge.npy.gz": gzip.compress(npy("<f8", (1 << 40,))),
        "no_shape.npy": npy("", (), header="{'descr': '<f4', 'fortran_order': False}"),
        "open_quote.npy": npy("", (), header="{'descr"),
        "no_colon.npy": npy("", (), header="{'descr' '<f4'}"),
        "other_key.npy": npy("", (), header="{'order': 'C'}"),
        "no_size.npy": npy("<f4", ("n",)),
        "version.npy": sound[:6] + b"\4" + sound[7:],
        "text.npy": b"1 2 3 4 5\n",
        "half_header.npy": sound[:20],
        "checksum.npy.gz": packed[:-8] + bytes(4) + packed[-4:],
        "no_trailer.npy.gz": packed[:-8],
        "crlf.npy": sound.replace(b"\n", b"\r\n"),
        "empty.npy": b"",
    }


def safetensors(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors_files():
    def entry(begin=0, end=4, dtype="F32", shape=(1,)):
        return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}

    one, two = struct.pack("<f", 1), struct.pack("<f", 2)
    files = {
        "only": safetensors({"__metadata__": {"a": "b"}, "weights": entry()}, one),
        "value": safetensors({"w": entry(), "value": entry(4, 8)}, one + two),
        "others": safetensors({"w": entry(), "x": entry(4, 5, "F8_E4M3", [1] * 9)}, one + b"\0"),
        "fp8": safetensors({"w": entry(0, 1, "F8_E4M3")}, b"\0"),
        "overlap": safetensors({"w": entry(), "x": entry(2, 6)}, one + two),
        "other_short": safetensors({"w": entry(), "x": entry(4, 8)}, one),
        "wrong_size": safetensors({"w": entry(shape=[1 << 40])}, one),
        "backwards": safetensors({"w": entry(4, 0)}, one),
        "no_type": safetensors({"w": entry(dtype=None)}, one),
        "no_size": safetensors({"w": entry(shape=[1.0])}, one),
        "long": safetensors({"w": entry()}, b"  " + one),
        "gap": safetensors({"0": entry(), "2": entry(4, 8)}, one + two),
        "no_keys": safetensors({}),
        "twice": safetensors(f'{{"w": {json.dumps(entry())}, "w": {json.dumps(entry())}}}', one),
        "not_json": safetensors('{"w": '),
        "long_header": struct.pack("<Q", 1000) + b"{}",
        "pointer": b"version 1\noid sha256:0\n",
    }
    return {f"{name}.safetensors": data for name, data in files.items()}


def idx_files():
    def idx(code, sizes, data=b""):
        return struct.pack(f">HBB{len(sizes)}I", 0, code, len(sizes), *sizes) + data

    return {
        "shorts.dat": idx(0x0B, [2], struct.pack(">2h", -2, 258)),
        "doubles.GZ": gzip.compress(idx(0x0E, [1], struct.pack(">d", 0.1))),
        "huge": idx(0x08, [1 << 31, 1 << 20]),
        "long": idx(0x08, [1], b"\1\2\3"),
        "half_header": idx(0x08, [1, 1])[:10],
        "notes.txt": b"1 2 3\n",
    }


def png(width, height, depth, colour, rows, interlaced=False, **extra):
    def chunk(kind, data):
        body = kind.encode() + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = {"IHDR": header, **extra, "IDAT": pixels, "IEND": b""}
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(kind, data) for kind, data in chunks.items())


def png_files():
    grey, rgb, palette = 0, 2, 3
    sound = png(1, 2, 8, rgb, [b"\1\2\3", b"\4\5\6"], gAMA=struct.pack(">I", 100000))
    return {
        "rgb.png": sound,
        "bits.png": png(2, 1, 1, grey, [b"\x40"]),
        "deep.png": png(2, 1, 16, grey, [b"\x80\x80\xff\xff"]),
        "palette.png": png(2, 1, 8, palette, [b"\1\0"], PLTE=b"\1\2\3\4\5\6", tRNS=b"\7"),
        "interlaced.png": png(2, 2, 8, grey, [b"\1", b"\2", b"\3\4"], interlaced=True),
        "huge.png": png(900000, 900000, 8, rgb, [b""]),
        "few_rows.png": png(1, 3, 8, grey, [b"\1"]),
        "short.png": sound[:-20],
        "checksum.png": sound[:-13] + bytes([sound[-13] ^ 1]) + sound[-12:],
        "many_rows.png": png(1, 1, 8, grey, [b"\1", b"\2"]),
        "alpha.png": png(1, 1, 8, grey, [b"\1"], tRNS=b"\0\7").replace(b"tRNS\0\7", b"tRNS\0\1"),
        "profile.png": png(1, 1, 8, grey, [b"\1"], iCCP=b"short"),
        "photo.png": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    }


FORMATS = {"npy": npy_files, "safetensors": safetensors_files, "idx": idx_files, "png": png_files}

for name, contents in FORMATS[sys.argv[1]]().items():
    Path(name).write_bytes(contents)
