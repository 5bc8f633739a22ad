from collections.abc import Sequence

from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, IntArray

PAD: int
SKETCH_BANDS: int
SKETCH_AXES: int
COLUMNS: int
LEG_STATES: int
LATTICE_AXES: int
BORDER: int
MOST_REACH: int
BODY: int

def kernel_names() -> tuple[str, ...]: ...
def bank_errors(
    kernel: int,
    offsets: IntArray,
    centres: FloatArray,
    biases: FloatArray,
    weights: FloatArray,
    sharpness: float,
    states: FloatArray,
    steps: FloatArray,
    restarts: ByteArray,
    pole: float,
    per_sample: bool,
) -> FloatArray: ...
def byte_bank_errors(
    kernel: int,
    networks: IntArray,
    floats: FloatArray,
    places: IntArray,
    sharpness: float,
    states: FloatArray,
    steps: FloatArray,
    restarts: ByteArray,
    pole: float,
) -> FloatArray: ...
def sketch_scores(kernel: int, sketches: IntArray, probe: IntArray, floor: int) -> IntArray: ...
def learn(
    kernel: int,
    centres: FloatArray,
    biases: FloatArray,
    sharpness: float,
    states: FloatArray,
    steps: FloatArray,
    restarts: ByteArray,
    pole: float,
    gain: float,
    leak: float,
    replays: int,
) -> FloatArray: ...
def idle_error(
    states: FloatArray, steps: FloatArray, restarts: ByteArray, pole: float
) -> float: ...
def clusters(states: FloatArray, count: int, rounds: int) -> IntArray: ...
def patch_product(
    kernel: int, values: FloatArray, starts: IntArray, offsets: IntArray, right: FloatArray
) -> FloatArray: ...

class Lattice:
    def __init__(
        self,
        networks: int,
        centres: FloatArray,
        starts: IntArray,
        owners: IntArray,
        weights: FloatArray,
        sharpness: float,
    ) -> None: ...
    def errors(
        self, states: FloatArray, steps: FloatArray, restarts: ByteArray, pole: float
    ) -> FloatArray: ...

def find_bodies(masks: ByteArray) -> tuple[ByteArray, FloatArray]: ...
def row_profiles(rows: ByteArray) -> FloatArray: ...
def running_median(values: FloatArray, times: FloatArray, radius: float) -> FloatArray: ...
def rightward_overlaps(frames: ByteArray, first_row: int) -> IntArray: ...
def pixel_sums(images: ByteArray, first_row: int, end_row: int) -> IntArray: ...
def clear_changes(frames: ByteArray, first_row: int, others: IntArray) -> IntArray: ...
def mean_frame(frames: ByteArray) -> FloatArray: ...
def nearest_distances(first: ByteArray, others: ByteArray, start: int) -> FloatArray: ...
def step_rhythm(
    frames: ByteArray, boxes: FloatArray, ticks: IntArray, rate_hz: float
) -> tuple[float, AnyArray, FloatArray, AnyArray]: ...
def leg_state_shares(phase: FloatArray, weights: FloatArray) -> FloatArray: ...
def compact_frames(frames: ByteArray) -> FloatArray: ...
def summed_frames(frames: ByteArray, shares: FloatArray) -> FloatArray: ...
def compact(images: FloatArray) -> FloatArray: ...
def centred_rows(images: FloatArray, first_row: int) -> FloatArray: ...
def redrawn(
    images: FloatArray, outfits: FloatArray, stride_changes: FloatArray, recentre: bool
) -> FloatArray: ...

class Space:
    def __init__(
        self, ends: IntArray, pixels: IntArray, rows: FloatArray, means: FloatArray
    ) -> None: ...
    def shape_of(
        self, frames: ByteArray, run_ends: IntArray, phase: FloatArray, shares: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]: ...

def frame_deviations(
    frames: ByteArray, run_ends: IntArray, phase: FloatArray, images: FloatArray, stride: int
) -> FloatArray: ...
def reduced_trajectory(
    states: FloatArray, run_ends: IntArray, first_axis: int, reduction: FloatArray, axes: int
) -> tuple[FloatArray, FloatArray, BoolArray]: ...
def soft_excess(values: FloatArray, level: float, softness: float) -> FloatArray: ...
def band_likeness(
    kernel: int, people: FloatArray, probe: FloatArray, level: float, softness: float
) -> FloatArray: ...
def mask_logits(
    kernel: int, features: FloatArray, blocks: FloatArray, last: FloatArray
) -> FloatArray: ...
def band_directions(rows: FloatArray, matrices: FloatArray, length: float) -> FloatArray: ...
def spread_terms(
    kernel: int,
    means: FloatArray,
    directions: FloatArray,
    errors: FloatArray,
    noise_roots: FloatArray,
    rows: IntArray,
    offsets: FloatArray,
    direction: FloatArray,
    noise_root: FloatArray,
    shares: FloatArray,
    chance: tuple[float, float],
    far: tuple[float, float],
    tiny: float,
) -> FloatArray: ...
def clothes(
    frame: ByteArray, picture: ByteArray, centre_x: float, top: float, step_x: float, step_y: float
) -> FloatArray: ...
def shrink(image: ByteArray, width: int, height: int) -> ByteArray: ...
def box_blur(plane: AnyArray) -> ByteArray: ...
def soften(picture: AnyArray) -> ByteArray: ...
def edge_levels(plane: AnyArray, share: float, floor: float) -> ByteArray: ...
def mostly_above(plane: AnyArray, levels: AnyArray) -> ByteArray: ...
def gains(
    wanted: AnyArray, given: AnyArray, stride: int, covered: ByteArray | None = None
) -> list[float]: ...
def steepest(blurred: AnyArray, side: int) -> FloatArray: ...
def move_back(frame: ByteArray, pose: FloatArray, colour_gains: Sequence[float]) -> ByteArray: ...
def fit_pose(
    pixels: FloatArray,
    taps: FloatArray,
    free: ByteArray,
    bordered: AnyArray,
    gain: float,
    pose: FloatArray,
) -> FloatArray: ...
def colour_distance(one: AnyArray, other: AnyArray) -> ByteArray: ...
def learn_scene(
    mean: FloatArray,
    variance: FloatArray,
    frame: ByteArray,
    distance: ByteArray,
    threshold: ByteArray,
    covered: ByteArray,
    rate: float,
) -> None: ...
def flood_plain(seeds: ByteArray, relief: ByteArray) -> tuple[AnyArray, ByteArray]: ...
def seeds(
    frame: ByteArray, scene: ByteArray, threshold: ByteArray, region: ByteArray
) -> tuple[ByteArray, ByteArray, ByteArray, FloatArray]: ...
def stand_ins(veil: ByteArray, change: ByteArray) -> IntArray: ...
def spread(mask: ByteArray, reaches: IntArray, inverse: bool) -> ByteArray: ...
