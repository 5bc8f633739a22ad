# The person model's last layers.

def mask_logits(
    size_t kernel,
    const float[:, :, ::1] features,
    const float[:, :, ::1] blocks,
    const float[:, ::1] last,
):
    """Twice as high and wide as the features."""
    cdef const gd_kernels *kernels = _kernels(kernel)
    cdef size_t height = features.shape[0], width = features.shape[1]
    if not (height and width) or width % GD_PAD or features.shape[2] != GD_HEAD_CHANNELS:
        raise ValueError("the features have the wrong shape")
    if np.shape(blocks) != (GD_HEAD_BLOCKS, GD_HEAD_CHANNELS, GD_HEAD_WEIGHTS):
        raise ValueError("the blocks have the wrong shape")
    if np.shape(last) != (GD_HEAD_CHANNELS, GD_HEAD_FILTER):
        raise ValueError("the last filter has the wrong shape")
    cdef gd_mask_head head = gd_mask_head(
        height, width, &features[0, 0, 0], &blocks[0, 0, 0], &last[0, 0]
    )
    cdef float[::1] scratch = np.empty(gd_mask_scratch_size(&head), np.float32)
    logits = np.empty((2 * height, 2 * width), np.float32)
    cdef float[:, ::1] out = logits
    with nogil:
        kernels.mask_logits(&head, &scratch[0], &out[0, 0])
    return logits
