import struct
import zlib

import numpy as np
import pytest

import tinytf as tf
from model_files import freeze
from oracle import run_op, sample


def png(pixels, color, depth=8, size=None, **chunks):
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", *(size or pixels.shape[1::-1]), depth, color, 0, 0, 0)
    contents = b"\x89PNG\r\n\x1a\n"
    for name, body in dict(IHDR=header, **chunks, IDAT=zlib.compress(rows), IEND=b"").items():
        named = name.encode() + body
        contents += struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
    return contents


def bmp(pixels, top_down=False):
    height, width, channels = pixels.shape
    rows = b"".join(row.tobytes() + bytes(-width * channels % 4) for row in pixels)
    info = struct.pack("<IiiHH24x", 40, width, -height if top_down else height, 1, 8 * channels)
    return b"BM" + struct.pack("<I4xI", 54 + len(rows), 54) + info + rows


def jpeg(samplings, size=(21, 19), header_size=None):
    """A baseline file of seeded coefficients. Every Huffman code has four bits."""

    def segment(marker, body):
        return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + bytes(body)

    random, bits = np.random.RandomState(0), ""
    units = np.prod([-(-side // (8 * most)) for side, most in zip(size, samplings[0], strict=True)])
    for _ in range(units * sum(rows * columns for rows, columns in samplings)):
        # Eleven coefficients of three bits, then the end of the block.
        bits += "".join(f"0011{value:03b}" for value in random.randint(0, 8, 11)) + "0000"
    bits += "1" * (-len(bits) % 8)
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    ids, table = range(1, len(samplings) + 1), [0, 0, 0, 4, *[0] * 12, 0, 1, 2, 3]
    components = [x for i in ids for x in (i, samplings[i - 1][1] << 4 | samplings[i - 1][0], 0)]
    frame = struct.pack(">BHHB", 8, *(header_size or size), len(ids)) + bytes(components)
    return b"".join([
        b"\xff\xd8", segment(0xDB, [0, *range(8, 72)]), segment(0xC0, frame),
        segment(0xC4, [0, *table]), segment(0xC4, [16, *table]),
        segment(0xDA, [len(ids), *[x for i in ids for x in (i, 0)], 0, 63, 0]), scan, b"\xff\xd9",
    ])  # fmt: skip


def pixels(channels, dtype="uint8"):
    return sample(3, 5, channels, dtype=dtype, low=0, high=np.iinfo(dtype).max)


FULL = (1, 1)
YCCK = b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\2"
FILES = {
    "gray png": png(pixels(1), 0),
    "keyed png": png(pixels(1), 0, tRNS=b"\0" + pixels(1)[0, 0].tobytes()),
    "gray alpha png": png(pixels(2), 4),
    "rgb png": png(pixels(3), 2),
    "rgba png": png(pixels(4), 6),
    "deep png": png(pixels(3, "uint16"), 2, 16),
    "palette png": png(pixels(1) % 15, 3, PLTE=pixels(3).tobytes(), tRNS=b"\1\2"),
    "srgb png": png(pixels(3), 2, sRGB=b"\0"),
    "gamma png": png(pixels(4), 6, gAMA=struct.pack(">I", 220_000)),
    "nearly linear png": png(pixels(3), 2, gAMA=struct.pack(">I", 97_000)),
    "gamma palette png": png(
        pixels(1) % 15, 3, gAMA=struct.pack(">I", 45455), PLTE=pixels(3).tobytes()
    ),
    "cut png": png(pixels(3), 2)[:60],
    "gray jpeg": jpeg([FULL]),
    "444 jpeg": jpeg([FULL] * 3),
    "422 jpeg": jpeg([(1, 2), FULL, FULL]),
    "420 jpeg": jpeg([(2, 2), FULL, FULL]),
    "cmyk jpeg": jpeg([FULL] * 4),
    "422 cmyk jpeg": jpeg([(1, 2), FULL, FULL, FULL]),
    "420 cmyk jpeg": jpeg([(2, 2), FULL, FULL, FULL]),
    "420 ycck jpeg": b"\xff\xd8" + YCCK + jpeg([(2, 2), FULL, FULL, (2, 2)])[2:],
    "cut jpeg": jpeg([FULL] * 3)[:-150],
    "text": b"not an image",
    "empty": b"",
}
BITMAPS = {"gray": bmp(pixels(1)), "rgb": bmp(pixels(3)), "rgba": bmp(pixels(4), top_down=True)}


def decode(tf, op, contents, **attrs):
    return run_op(tf, op, contents=np.array(contents, object), **attrs)


@pytest.mark.parametrize("channels", [0, 1, 3, 4])
@pytest.mark.parametrize("name", FILES)
def test_decode_image(like_tensorflow, name, channels):
    like_tensorflow(lambda tf: decode(tf, "DecodeImage", FILES[name], channels=channels))


def test_a_deep_png_turns_grey_in_linear_light(like_tensorflow):
    contents = png(pixels(3, "uint16"), 2, 16, sRGB=b"\0")
    like_tensorflow(lambda tf: decode(tf, "DecodePng", contents, channels=1, dtype="uint16"))


def test_two_bit_png(like_tensorflow):
    contents = png(pixels(1), 0, 2, size=(20, 3))
    like_tensorflow(lambda tf: decode(tf, "DecodePng", contents))
    # TensorFlow's added alpha is 3, which is nearly invisible.
    assert (decode(tf, "DecodePng", contents, channels=4)["results"][0][..., 3] == 255).all()


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize("name", ["rgb png", "deep png", "444 jpeg", "rgb"])
def test_dtypes(like_tensorflow, name, dtype):
    contents, attrs = (FILES | BITMAPS)[name], dict(dtype=dtype, expand_animations=False)
    like_tensorflow(lambda tf: decode(tf, "DecodeImage", contents, **attrs))


@pytest.mark.parametrize("op", ["DecodeJpeg", "DecodePng", "DecodeBmp"])
@pytest.mark.parametrize("name", ["rgb png", "420 jpeg", "rgb"])
def test_each_op_on_each_format(like_tensorflow, op, name):
    like_tensorflow(lambda tf: decode(tf, op, (FILES | BITMAPS)[name], channels=3))


@pytest.mark.parametrize("channels", [0, 3, 4])
@pytest.mark.parametrize("name", BITMAPS)
def test_bmp(like_tensorflow, name, channels):
    like_tensorflow(lambda tf: decode(tf, "DecodeBmp", BITMAPS[name], channels=channels))


@pytest.mark.parametrize(
    "attrs",
    [
        *[dict(ratio=ratio) for ratio in [2, 3, 4, 8]],
        dict(fancy_upscaling=False),
        dict(dct_method="INTEGER_ACCURATE"),
        dict(dct_method="FLOAT"),
        dict(channels=2),
    ],
)
def test_jpeg_options(like_tensorflow, attrs):
    like_tensorflow(lambda tf: decode(tf, "DecodeJpeg", FILES["420 jpeg"], **attrs))


@pytest.mark.parametrize("image", [pixels(1), pixels(3), pixels(4, "uint16")])
@pytest.mark.parametrize("compression", [-1, 0, 9])
def test_png_round_trip(image, compression):
    batch = np.stack([image, image[::-1]])
    (files,) = run_op(tf, "EncodePng", image=batch, compression=compression)["results"]
    decoded = [decode(tf, "DecodePng", file, dtype=image.dtype)["results"][0] for file in files]
    np.testing.assert_array_equal(decoded, batch)


@pytest.mark.parametrize(
    "contents",
    [
        png(pixels(3), 2, size=(10**6, 10**6)),
        png(pixels(3), 2, size=(10**4, 10**4)),
        jpeg([FULL] * 3, header_size=(65000, 65000)),
        jpeg([FULL] * 3, header_size=(10**4, 10**4)),
        BITMAPS["rgb"][:18] + struct.pack("<ii", 2**31 - 1, -(2**31)) + BITMAPS["rgb"][26:],
    ],
    ids=range(5),
)
def test_absurd_dimensions_are_refused(contents):
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape"):
        decode(tf, "DecodeImage", contents)


def test_a_jpeg_is_measured_against_the_memory_limit_before_it_is_decoded(tmp_path):
    contents = jpeg([FULL] * 3, header_size=(2000, 2000))[:-2] + bytes(10_000)
    path = freeze(tmp_path / "m.pb", lambda tf: tf.image.decode_jpeg(contents, name="y"))
    with pytest.raises(tf.errors.ResourceExhaustedError, match="memory_limit"):
        tf.load(path, outputs="y", memory_limit=1 << 20)()


@pytest.mark.parametrize("name", ["gamma palette png", "420 jpeg", "420 cmyk jpeg", "rgb"])
def test_damaged_files_give_an_image_or_an_error(name):
    original, random = (FILES | BITMAPS)[name], np.random.RandomState(0)
    contents = tf.placeholder("string")
    image, refused = tf.raw_ops.DecodeImage(contents=contents), 0
    with tf.Session() as session:
        for _ in range(200):
            damaged = bytearray(original)
            damaged[random.randint(min(len(damaged), 180))] = random.randint(256)
            try:
                assert session.run(image, {contents: bytes(damaged)}).ndim == 3
            except tf.errors.InvalidArgumentError:
                refused += 1
    assert refused
