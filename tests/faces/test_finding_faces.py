import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError
from PIL import Image, ImageEnhance, ImageOps

from t2v_eval.errors import InputError
from t2v_eval.video.faces import detectors
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.detectors import Cascade, Detector, create_detector
from t2v_eval.video.faces.tracking import Track, track_faces
from t2v_eval.video.frame import Frame, Sampling
from tests.faces.footage import coffee, needs_yuface, portrait, wide_shot


@pytest.fixture(params=["cascade", "yuface", pytest.param("yunet", marks=pytest.mark.weights)])
def detector(request):
    try:
        return create_detector(request.param)
    except InputError:
        pytest.skip(f"{request.param} cannot be had here")


def film(*images):
    return [Frame(image, index / 2, index) for index, image in enumerate(images)]


def test_small_faces_are_found_once_each_and_placed(detector):
    face_boxes = detector.find(wide_shot(100, 800))
    assert np.array(face_boxes) == pytest.approx(np.array([(225, 510, 100), (925, 510, 100)]), abs=16)


@pytest.mark.parametrize("image", [coffee(), Image.new("RGB", (1, 1)), Image.new("RGB", (2000, 3), "tan")])
def test_no_face_is_found_where_there_is_none(detector, image):
    assert detector.find(image) == []


@needs_yuface
@pytest.mark.parametrize(
    "picture",
    [
        wide_shot(500).rotate(30, center=(625, 510)),
        ImageEnhance.Brightness(wide_shot(500)).enhance(0.15),
        wide_shot(500).resize((480, 270)),
        portrait().crop((70, 65, 180, 175)).resize((48, 48)),
        portrait().crop((50, 40, 200, 200)).resize((1000, 1080)),
    ],
    ids=["tilted", "dim", "small", "thumbnail", "close-up"],
)
def test_the_default_detector_comes_with_the_install_and_finds_hard_faces(picture):
    detector = create_detector("auto")
    assert (detector.name, len(detector.find(picture))) == ("yuface@2023.5.1", 1)


@needs_yuface
def test_a_face_too_small_for_the_sweep_is_found_by_a_closer_look_and_kept_when_the_sweep_loses_it(monkeypatch):
    detector, frames = create_detector("auto"), [Image.new("RGB", (1280, 720), (150, 160, 170)) for _ in range(3)]
    for frame, left in zip(frames[:2], (500, 506), strict=True):
        frame.paste(portrait().resize((75, 99)), (left, 300))
    (found,) = detector.find(frames[0])
    monkeypatch.setattr(detector, "find", lambda image: [found] if image is frames[0] else [])
    (track,) = track_faces(film(*frames), detector)
    assert [one.face_box.x - found.x for one in track.detections] == pytest.approx([0, 6], abs=3)


def test_drawn_people_are_followed_into_a_close_up(detector, woman_smiles):
    _, video, (_, (smile_start, _)) = woman_smiles
    woman, man = track_faces(video.sample(Sampling(10)), detector)
    sizes = [one.face_box.size for one in woman.detections]
    assert len(sizes) == 10
    assert max(sizes) > 1.5 * min(sizes)
    assert woman.beside(man)
    assert any(abs(segment.start - smile_start) < 1 for segment in woman.segments(4))


def test_someone_who_walks_and_vanishes_for_a_while_is_one_person():
    (track,) = track_faces(film(wide_shot(100), wide_shot(160), wide_shot(), wide_shot(900)), Cascade())
    assert [one.frame.index for one in track.detections] == [0, 1, 3]


def test_look_alikes_side_by_side_are_kept_apart():
    tracks = track_faces(film(wide_shot(100, 800), wide_shot(130, 760)), Cascade())
    assert sorted([one.face_box.x < 640 for one in track.detections] for track in tracks) == [[False] * 2, [True] * 2]


class Squares(Detector):
    """Finds people who are plain squares on black, at three places."""

    PLACES = (100, 400, 700)

    def find(self, image):
        return [FaceBox(x, 100, 50) for x in self.PLACES if image.getpixel((x, 100)) != (0, 0, 0)]


def places_of_tracks(*frames):
    """Track people who are given by their grey level at each place, and return where each track has been."""
    images = [Image.new("RGB", (1000, 300)) for _ in frames]
    for image, levels in zip(images, frames, strict=True):
        for x, level in zip(Squares.PLACES, levels, strict=True):
            image.paste((level,) * 3, (x - 60, 0, x + 60, 300))
    tracks = track_faces(film(*images), Squares(), cuts=[])
    return sorted([one.face_box.x for one in track.detections] for track in tracks)


def test_two_people_do_not_swap_when_the_light_on_one_of_them_changes():
    assert places_of_tracks((100, 150, 0), (130, 95, 0)) == [[100, 100], [400], [400]]


def test_within_a_shot_nobody_leaps_across_the_picture():
    assert places_of_tracks((100, 0, 0), (0, 0, 100)) == [[100], [700]]
    assert places_of_tracks((100, 0, 0), (0, 100, 0)) == [[100, 400]]


def seen_in(*indexes):
    return Track([Detection(Frame(portrait(), index, index), FaceBox(125, 120, 95)) for index in indexes])


def test_one_frame_of_a_dissolve_does_not_make_two_people_but_a_photograph_does():
    assert not seen_in(0, 1, 2).is_seen_with(seen_in(2, 3, 4))
    assert seen_in(0, 1, 2).is_seen_with(seen_in(1, 2, 3))
    assert seen_in(0).is_seen_with(seen_in(0))
    assert not seen_in(0).is_seen_with(seen_in(1))


def test_a_person_is_shown_to_the_judge_from_the_middle_of_their_track():
    assert seen_in(0, 1, 2, 3, 4).clearest.frame.index == 2


def test_a_cut_to_someone_else_in_the_same_place_starts_a_new_person():
    other = wide_shot(500)
    other.paste("blue", (500, 580, 750, 720))
    assert len(track_faces(film(wide_shot(500), other), Cascade())) == 2


def test_a_face_that_does_not_change_costs_one_picture_and_a_change_costs_two():
    still = wide_shot(500)
    changed = still.copy()
    changed.paste(ImageOps.flip(still.crop((600, 525, 650, 550))), (600, 525))
    (same,) = track_faces(film(still, still, still), Cascade())
    (moved,) = track_faces(film(still, still, changed, changed), Cascade())
    assert [(segment.start, segment.end) for segment in same.segments(4)] == [(0, 1)]
    assert [(segment.start, segment.end) for segment in moved.segments(4)] == [(0, 0.5), (1, 1.5)]
    assert len(moved.segments(1)) == 1


def test_cuts_stay_inside_the_frame():
    corner = Detection(Frame(Image.new("RGB", (200, 100), "white")), FaceBox(195, 98, 40))
    assert corner.box == (0.875, 0.78, 1, 1)
    assert corner.figure().getextrema() == corner.cut(1, 2, 3).getextrema() == ((255, 255),) * 3


def test_no_run_falls_back_to_the_cascade_and_a_named_detector_is_never_replaced(monkeypatch):
    def unreachable(*args, **options):
        raise LocalEntryNotFoundError("offline")

    monkeypatch.setattr(detectors, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="face_detector=yunet"):
        create_detector("yuface")
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    default = create_detector("auto")  # a run with no faces in it never needs the file
    assert default.name.startswith("yunet")
    with pytest.raises(InputError, match="face_detector=FILE"):
        default.find(coffee())
    with pytest.raises(InputError, match="face_detection_yunet"):
        create_detector("yunet")


def test_a_wrong_detector_is_bad_input(tmp_path):
    (file := tmp_path / "model.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match="not a YuNet model"):
        create_detector(str(file))
    with pytest.raises(InputError, match="auto, yuface, yunet, cascade"):
        create_detector("haar")


@pytest.mark.parametrize("downloads", [False, True])
def test_yunet_is_the_default_wherever_it_can_be_had(monkeypatch, downloads):
    monkeypatch.setattr(detectors, "find_spec", lambda name: object())
    monkeypatch.setattr(detectors, "version", lambda name: "1")
    monkeypatch.setattr(detectors, "_can_fetch_yunet", lambda: downloads)
    assert create_detector("auto").name.startswith("yunet" if downloads else "yuface")
