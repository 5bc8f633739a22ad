/* A matrix product whose left factor is read in place from overlapping patches of images. */

/* With 32 registers, or fewer columns, there is room for a taller tile. */
#define MOST_PATCH_ROWS 8
#define PATCH_ROWS (LANES == 16 ? 8u : columns < 3 ? 6u : 4u)
#define PATCH_COLUMNS 3

/* So many rows of the right factor stay in the first cache. */
#define PATCH_DEPTH 128

TARGET GD_INLINE void add_patch_columns(const gd_patches *left, size_t first, size_t depth,
                                        const float *right, size_t stride, size_t columns,
                                        float *out)
{
    for (size_t i = 0; i < left->rows; i += PATCH_ROWS) {
        size_t rows = left->rows - i < PATCH_ROWS ? left->rows - i : PATCH_ROWS;
        const float *patch[MOST_PATCH_ROWS];
        vec tile[MOST_PATCH_ROWS][PATCH_COLUMNS];
        for (size_t r = 0; r < PATCH_ROWS; r++) {
            /* A last, short tile repeats its first row, and stores the same sums there again. */
            size_t row = i + (r < rows ? r : 0);
            patch[r] = left->values + left->starts[row];
            for (size_t c = 0; c < columns; c++)
                tile[r][c] = first ? v_load(out + row * stride + c * LANES) : v_set(0.0f);
        }
        for (size_t j = first; j < first + depth; j++) {
            vec factors[PATCH_COLUMNS];
            for (size_t c = 0; c < columns; c++)
                factors[c] = v_load(right + j * stride + c * LANES);
            for (size_t r = 0; r < PATCH_ROWS; r++) {
                vec value = v_set(patch[r][left->offsets[j]]);
                for (size_t c = 0; c < columns; c++)
                    tile[r][c] = v_fma(value, factors[c], tile[r][c]);
            }
        }
        for (size_t r = 0; r < PATCH_ROWS; r++)
            for (size_t c = 0; c < columns; c++)
                v_store(out + (i + (r < rows ? r : 0)) * stride + c * LANES, tile[r][c]);
    }
}

TARGET static void patch_product(const gd_patches *left, const float *right, size_t columns,
                                 float *out)
{
    /* Few rows and a long sum are a gradient; otherwise it is the result that is large. */
    size_t most = left->depth > left->rows ? PATCH_DEPTH : left->depth;
    for (size_t first = 0; first < left->depth; first += most) {
        size_t depth = left->depth - first < most ? left->depth - first : most, c = 0;
        for (; c + 3 * LANES <= columns && columns - c != 4 * LANES; c += 3 * LANES)
            add_patch_columns(left, first, depth, right + c, columns, 3, out + c);
        for (; c + 2 * LANES <= columns; c += 2 * LANES)
            add_patch_columns(left, first, depth, right + c, columns, 2, out + c);
        for (; c < columns; c += LANES)
            add_patch_columns(left, first, depth, right + c, columns, 1, out + c);
    }
}
