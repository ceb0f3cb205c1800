"""The distortions by name, with their level grids."""

from . import blur, compression, covering, geometry, lighting, noise, tone, video
from .distortion import Distortion


def _grid(first: int, last: int, step: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1, step))


CLEAN = Distortion("clean", lambda image, level: image.copy(), (0,), "", "unchanged", bounds=(0, 0))

_PAPERS = (
    Distortion(
        "brightness",
        tone.brightness,
        _grid(0, 100, 5),
        "brightness, % (50 is unchanged)",
        "gain p/50 below 50, a blend toward white above",
        neutral=50,
    ),
    Distortion(
        "contrast",
        tone.contrast,
        _grid(0, 100, 5),
        "contrast, % (50 is unchanged)",
        "gain tan(p*pi/200) about 127.5",
        neutral=50,
    ),
    Distortion(
        "resolution",
        geometry.resolution,
        _grid(1, 101, 5),
        "side, % of the original",
        "each side to p%, by area averaging",
        bounds=(0.01, 200),
        neutral=100,
        scale_size=geometry.scaled_size,
    ),
    Distortion(
        "box_blur",
        blur.box_blur,
        _grid(0, 13, 1),
        "kernel, % of the image's sides",
        "mean filter of p% of each side, made odd",
    ),
    Distortion(
        "uniform_noise",
        noise.uniform_noise,
        _grid(0, 80, 4),
        "noise, % of 0..255",
        "adds p% of uniform 0..255 noise",
    ),
    Distortion(
        "occlusion",
        covering.occlusion,
        _grid(0, 100, 5),
        "black box, % of the image's sides",
        "one black box of p% of each side per face, at random",
    ),
    Distortion(
        "gaussian_noise",
        noise.gaussian_noise,
        (4.5e-5, 1e-4, 3e-4, 9e-4, 0.0025, 0.0065, 0.02, 0.05, 0.15, 0.36),
        "variance on a 0..1 scale",
        "adds white Gaussian noise",
        bounds=(0, 1),
        logarithmic=True,
    ),
    Distortion(
        "gaussian_blur",
        blur.gaussian_blur,
        (0.4, 1, 2.3, 3.6, 4.5, 6, 7.4, 12, 20, 32),
        "σ, px",
        "Gaussian of radius ceil(3*sigma), borders reflected",
        bounds=(0, 200),
        logarithmic=True,
    ),
    Distortion(
        "jpeg",
        compression.jpeg,
        (2, 3, 5, 7.5, 10, 15, 25, 40, 60, 90),
        "JPEG quality",
        "baseline JPEG, 4:2:0, quality rounded half up",
        bounds=(1, 100),
        neutral=100,
        lossless=False,
        logarithmic=True,
    ),
)

_FURTHER = (
    Distortion(
        "motion_blur",
        blur.motion_blur,
        (3, 5, 9, 13, 17, 25, 33, 49),
        "path, px",
        "mean along a straight path in a random direction",
        bounds=(0, 500),
    ),
    Distortion(
        "low_light",
        noise.low_light,
        _grid(1, 10, 1),
        "stops below the original exposure",
        "gamma 2.2, 4000 electrons at white, read noise of 2",
        bounds=(0, 20),
    ),
    Distortion(
        "rotation",
        geometry.rotation,
        (-90, -60, -45, -30, -15, 15, 30, 45, 60, 90),
        "degrees anticlockwise",
        "turned onto a larger black canvas, labels as ellipses",
        bounds=(-180, 180),
        motion=geometry.rotation_motion,
    ),
    Distortion(
        "face_cover",
        covering.face_cover,
        _grid(10, 80, 10),
        "% of each face covered",
        "black over p% of each face, from a random side",
    ),
    Distortion(
        "distance",
        geometry.distance,
        (10, 15, 20, 30, 40, 50, 70, 90),
        "scene, % of the frame's sides",
        "each side to p%, by area averaging, centred on a black frame of the original size",
        bounds=(1, 100),
        neutral=100,
        motion=geometry.distance_motion,
    ),
    Distortion(
        "close_up",
        geometry.close_up,
        _grid(20, 100, 10),
        "largest face, % of the frame's height",
        "a crop of the image's shape about the tallest face, whose height is p% of the crop's",
        motion=geometry.close_up_motion,
        zooms=True,
    ),
    Distortion(
        "defocus",
        blur.defocus,
        (1, 2, 3, 4, 6, 8, 12, 16),
        "radius, px",
        "mean over a disc of radius p with a rim of 1 px, borders reflected",
        bounds=(0, 200),
    ),
    Distortion(
        "backlight",
        lighting.backlight,
        _grid(1, 8, 1),
        "stops less light on the faces",
        "gamma 2.2, faces p stops darker, the rest p/2 brighter, fading from 1.2 to 1.6 radii",
        bounds=(0, 20),
    ),
    Distortion(
        "greyscale",
        tone.greyscale,
        _grid(25, 100, 25),
        "% of the colour removed",
        "a blend of p% toward BT.601 luma",
    ),
    Distortion(
        "webp",
        compression.webp,
        (1, 5, 15, 30, 50, 75, 90),
        "WebP quality",
        "lossy WebP, quality rounded half up",
        bounds=(1, 100),
        neutral=100,
        lossless=False,
    ),
    Distortion(
        "h264",
        video.h264,
        (20, 25, 30, 35, 40, 45, 50),
        "constant rate factor",
        "one x264 frame at CRF p, preset medium, 4:2:0, 25 frames a second",
        bounds=(0, 51),
        lossless=False,
        libraries=video.encoder_versions,
    ),
)

DISTORTIONS = {distortion.name: distortion for distortion in (CLEAN, *_PAPERS, *_FURTHER)}
DEFAULTS = tuple(distortion.name for distortion in _PAPERS)
