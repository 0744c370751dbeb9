import struct
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from t2v_eval.video import isolation
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from tests.video.clips import BLUE, RED, animation, clip, colour_at, encode, near, number_of, numbered, numbers

KINDS = [
    ("h264.mp4", "libx264", "yuv420p"),
    ("h264-444.mov", "libx264", "yuv444p"),
    ("h264-full-range.mp4", "libx264", "yuvj420p"),
    ("h264.mkv", "libx264", "yuv420p"),
    ("h264.ts", "libx264", "yuv420p"),
    ("h264.flv", "libx264", "yuv420p"),
    ("h264.avi", "libx264", "yuv420p"),
    ("raw.h264", "libx264", "yuv420p"),
    ("hevc.mp4", "libx265", "yuv420p"),
    ("hevc-10-bit.mp4", "libx265", "yuv420p10le"),
    ("av1.mp4", "libsvtav1", "yuv420p"),
    ("av1.webm", "libsvtav1", "yuv420p"),
    ("vp8.webm", "libvpx", "yuv420p"),
    ("vp9.webm", "libvpx-vp9", "yuv420p"),
    ("prores.mov", "prores_ks", "yuv422p10le"),
    ("mpeg4.avi", "mpeg4", "yuv420p"),
    ("mjpeg.avi", "mjpeg", "yuvj420p"),
]


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), KINDS)
def test_each_codec_gives_the_right_frames(tmp_path, name, codec, pix_fmt):
    video = Video(clip(tmp_path / name, 21, codec, pix_fmt))
    frames = video.sample(Sampling(5))
    assert numbers(frames) == [frame.index for frame in frames] == [0, 5, 10, 15, 20]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.5, 1, 1.5, 2])
    assert near(colour_at(frames[-1].image, 0.25, 0.25), RED)
    assert video.info.as_dict() == {"frames": 21, "width": 128, "height": 96, "duration": 2.1, "fps": 10}
    assert numbers(video.frames()) == list(range(21))


@pytest.mark.parametrize("name", ["uneven.gif", "uneven.webp", "uneven.png", "uneven.mp4", "uneven.mkv"])
def test_uneven_frames_are_sampled_by_time(tmp_path, name):
    delays = [20] * 10 + [400] * 5
    times = [sum(delays[:index]) for index in range(15)]
    path = tmp_path / name
    video = Video(clip(path, 15, times=times) if path.suffix in (".mp4", ".mkv") else animation(path, delays))
    frames = video.sample(Sampling(4))
    assert numbers(frames) == [0, 11, 12, 14]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.6, 1.0, 1.8])
    assert numbers(video.sample(Sampling(4, by="index"))) == [0, 4, 9, 14]
    assert numbers(video.frames_at([99, 0.59, 0.6, -1, 0.6])) == [14, 10, 11, 0, 11]


def test_a_gif_without_delays_plays_as_in_a_browser(tmp_path):
    assert Video(animation(tmp_path / "a.gif", [0] * 5)).info.fps == 10


def test_content_outranks_the_extension_and_names_are_not_addresses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    animation(tmp_path / "a.webp", [100] * 3).rename("really webp.mp4")
    clip(tmp_path / "a.mp4", 3).rename("concat:%03d é.gif")
    for name in ("really webp.mp4", "concat:%03d é.gif"):
        assert numbers(Video(name).frames()) == [0, 1, 2]


def test_a_folder_of_frames_is_sorted_as_a_person_would(tmp_path):
    for number in range(12):
        numbered(number).save(
            tmp_path / f"{'Frame' if number % 2 else 'frame'}_{number}.{'JPG' if number % 3 else 'png'}"
        )
    (tmp_path / "._frame_1.png").write_bytes(b"resource fork")
    (tmp_path / "Thumbs.db").write_bytes(b"thumbnails")
    video = Video(tmp_path)
    assert numbers(video.sample(Sampling(32))) == list(range(12))
    assert (video.info.frames, video.info.fps) == (12, 8)


@pytest.mark.parametrize(("decoder", "mirrored"), [("pyav", False), ("pyav", True), ("decord", False)])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_flags_are_applied(tmp_path, degrees, mirrored, decoder):
    if decoder == "decord":
        pytest.importorskip("decord")
    upright = [numbered(number) for number in range(3)]
    flipped = [image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if mirrored else image for image in upright]
    stored = [image.rotate(-degrees, expand=True) for image in flipped]
    path = encode(
        tmp_path / "a.mp4", stored, prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)
    )
    video = Video(path, decoder)
    frames = video.sample(Sampling(3, max_side=64))
    assert numbers(frames) == [0, 1, 2]
    assert near(colour_at(frames[0].image, 0.25, 0.25), RED)
    assert (frames[0].image.size, video.info.width, video.info.height) == ((64, 48), 128, 96)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_non_square_pixels_are_stretched(tmp_path, name):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    (frame,) = Video(clip(tmp_path / name, 6, size=(64, 96), prepare=widen)).sample(Sampling(1))
    assert (frame.image.size, number_of(frame.image)) == ((128, 96), 5)


def test_odd_sizes_keep_their_aspect_ratio_unless_squeezed(tmp_path):
    video = Video(clip(tmp_path / "a.webm", 4, "libvpx-vp9", size=(131, 77)))
    wanted = {Sampling(4): (131, 77), Sampling(4, max_side=500): (131, 77), Sampling(4, max_side=65): (65, 38)}
    for sampling, size in {**wanted, Sampling(4, squeeze=(512, 320)): (512, 320)}.items():
        frames = video.sample(sampling)
        assert (numbers(frames), {frame.image.size for frame in frames}) == ([0, 1, 2, 3], {size})


@pytest.mark.parametrize(("codec", "pix_fmt"), [("libx264", "gray"), ("ffv1", "gray16le")])
def test_grey_video_becomes_rgb(tmp_path, codec, pix_fmt):
    assert numbers(Video(clip(tmp_path / "a.mkv", 4, codec, pix_fmt)).frames()) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "png", "rgba"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.webp", "", ""),
    ],
)
def test_what_is_transparent_is_not_shown(tmp_path, name, codec, pix_fmt):
    images = [numbered(number).convert("RGBA") for number in range(3)]
    for image in images:
        image.paste((*RED, 0), (0, 0, 64, 48))
    if codec:
        encode(tmp_path / name, images, codec, pix_fmt)
    else:
        images[0].save(tmp_path / name, save_all=True, append_images=images[1:], duration=100)
    frames = Video(tmp_path / name).sample(Sampling(3))
    assert numbers(frames) == [0, 1, 2]
    assert near(colour_at(frames[2].image, 0.25, 0.25), (255, 255, 255))
    assert near(colour_at(frames[2].image, 0.75, 0.25), BLUE)


@pytest.mark.parametrize("name", ["one.mp4", "one.gif", "one.png", "one.jpg", "one.webp"])
def test_one_frame(tmp_path, name):
    path = tmp_path / name
    encode(path, [numbered(77)]) if name == "one.mp4" else numbered(77).save(path)
    video = Video(path)
    assert numbers(video.sample(Sampling(8))) == numbers(video.frames_at([3])) == [77]
    assert video.info.frames == 1


def test_stills_are_upright_and_in_eight_bits(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    numbered(9).rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=exif)
    (frame,) = Video(tmp_path / "phone.jpg").frames()
    assert (number_of(frame.image), frame.image.size) == (9, (128, 96))
    Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    (frame,) = Video(tmp_path / "deep.png").frames()
    assert frame.image.getpixel((0, 0)) == (100, 100, 100)


@pytest.mark.parametrize("claimed", [0, 5, 500])
def test_a_wrong_frame_count_in_the_header_is_ignored(tmp_path, claimed):
    path = clip(tmp_path / "a.avi", 21, "mpeg4")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, claimed)
    struct.pack_into("<I", data, data.index(b"strh") + 40, claimed)
    path.write_bytes(data)
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == claimed
    assert numbers(Video(path).sample(Sampling(3))) == [0, 10, 20]


@pytest.mark.parametrize(
    ("name", "muxer"), [("a.mp4", {"movflags": "frag_keyframe+empty_moov"}), ("a.mkv", {"live": "1"})]
)
def test_a_recording_with_no_frame_count(tmp_path, name, muxer):
    assert numbers(Video(clip(tmp_path / name, container_options=muxer)).sample(Sampling(3))) == [0, 10, 20]


def test_frames_that_an_edit_list_hides_are_not_shown(tmp_path):
    video = Video(clip(tmp_path / "trimmed.mp4", times=[100 * (number - 4) for number in range(21)]))
    assert numbers(video.sample(Sampling(3))) == [4, 12, 20]


def test_threads_share_one_pass(tmp_path, monkeypatch):
    video = Video(clip(tmp_path / "a.mp4"))
    jobs, collect = [], isolation.collect
    monkeypatch.setattr(isolation, "collect", lambda job, *rest: jobs.append(job.__name__) or collect(job, *rest))
    with ThreadPoolExecutor(6) as threads:
        samples = list(threads.map(video.sample, [Sampling(32, by="index", every=4, at_least=4)] * 6))
    assert [numbers(sample) for sample in samples] == [[0, 5, 10, 15, 20]] * 6
    assert (video.info.frames, jobs.count("decode")) == (21, 1)


def test_streams_may_be_interleaved_and_abandoned(tmp_path):
    video = Video(clip(tmp_path / "a.mp4"))
    streams = [video.frames() for _ in range(2)]
    assert numbers(next(stream) for stream in streams * 2) == [0, 0, 1, 1]
    del streams
    assert numbers(video.sample(Sampling(2))) == [0, 20]


def assert_decoders_agree(path, sampling):
    pytest.importorskip("decord")
    ours, theirs = (Video(path, decoder).sample(sampling) for decoder in ("pyav", "decord"))
    assert [(frame.index, frame.time) for frame in ours] == [(frame.index, frame.time) for frame in theirs]
    for one, other in zip(ours, theirs, strict=True):
        assert np.abs(np.asarray(one.image, int) - np.asarray(other.image)).mean() < 2
    return theirs


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [kind for kind in KINDS if kind[0] in ("h264.mp4", "hevc-10-bit.mp4", "vp9.webm", "prores.mov")],
)
def test_decord_gives_the_same_frames(tmp_path, name, codec, pix_fmt):
    frames = assert_decoders_agree(clip(tmp_path / name, 21, codec, pix_fmt), Sampling(5, by="index"))
    assert numbers(frames) == [0, 5, 10, 15, 20]


def test_decord_agrees_on_a_real_video(shared_data):
    path = min((shared_data / "storyeval/videos/hailuo").iterdir())
    assert len(assert_decoders_agree(path, Sampling(32, by="index", squeeze=(512, 320)))) == 32


@pytest.mark.parametrize(("transfer", "grey", "white"), [(16, 0.38, 0.58), (18, 0.38, 0.75)], ids=["PQ", "HLG"])
def test_hdr_is_tone_mapped(tmp_path, transfer, grey, white):
    """BT.2408's signal levels for a grey card (26 cd/m², or 100 in sRGB) and for white."""

    def as_hdr(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    levels = [Image.new("RGB", (64, 64), (round(255 * level),) * 3) for level in (0, grey, white, 1)]
    path = encode(tmp_path / "hdr.mp4", levels, "libx265", "yuv420p10le", prepare=as_hdr)
    shades = [frame.image.getpixel((9, 9))[1] for frame in Video(path).frames()]
    assert shades == pytest.approx([0, 100, 240, 254], abs=5)
