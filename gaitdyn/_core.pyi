from gaitdyn.arrays import ByteArray, FloatArray, IntArray

PAD: int
SKETCH_BANDS: int
SKETCH_AXES: int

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
def row_profiles(rows: ByteArray) -> FloatArray: ...
def running_median(values: FloatArray, times: FloatArray, radius: float) -> FloatArray: ...
def rightward_overlaps(frames: ByteArray, first_row: int) -> IntArray: ...
def pixel_sums(rows: ByteArray) -> IntArray: ...
def clear_changes(rows: ByteArray, others: IntArray) -> IntArray: ...
def find_bodies(
    masks: ByteArray,
) -> list[list[tuple[ByteArray, int, int, int, int, float, int]]]: ...
def centred_pixels(
    frames: ByteArray, head_end: int, shins_start: int, columns: int, shares: FloatArray
) -> tuple[FloatArray, FloatArray]: ...
def compact(frames: FloatArray, columns: int) -> FloatArray: ...
def coat_side(
    frames: FloatArray, from_right: bool, hang: float, thickness: FloatArray
) -> FloatArray: ...
def patch_product(
    kernel: int, values: FloatArray, starts: IntArray, offsets: IntArray, right: FloatArray
) -> FloatArray: ...
def band_products(rows: FloatArray, step: int, matrices: FloatArray) -> FloatArray: ...
def stretched_rows(rows: FloatArray, firsts: FloatArray, steps: FloatArray) -> FloatArray: ...
