/* The scan of the shortlist's sketches, as loops that compilers vectorize. */

TARGET static void sketch_scores(const int8_t *sketches, size_t count, const int8_t *probe,
                                 int32_t floor, int32_t *scores)
{
    enum { ROW = 4 * GD_SKETCH_BANDS, SIZE = GD_SKETCH_BANDS * GD_SKETCH_AXES };
    for (size_t k = 0; k < count; k++) {
        int32_t sums[ROW] = {0};
        for (size_t i = 0; i < SIZE; i += ROW)
            for (size_t j = 0; j < ROW; j++)
                sums[j] += (int16_t)(sketches[k * SIZE + i + j] * probe[i + j]);
        scores[k] = 0;
        for (size_t j = 0; j < ROW; j += 4) {
            int32_t above = sums[j] + sums[j + 1] + sums[j + 2] + sums[j + 3] - floor;
            scores[k] += above > 0 ? above : 0;
        }
    }
}
