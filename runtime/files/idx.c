/* IDX, the format of MNIST: two zeros, a type, a rank, and then sizes and elements, all big-endian. */
#include "runtime/files/formats.h"

#include <endian.h>

void rt_idx_read(Input *input, RtValue *result)
{
    struct {
        uint16_t zero;
        uint8_t type, rank;
    } magic;
    Array array = {.big_endian = true, .offset = sizeof magic};

    rt_input_require(input, 0, sizeof magic, "an IDX header");
    rt_input_read(input, 0, sizeof magic, &magic);
    while (array.type < ST_COUNT && rt_stored_types[array.type].idx != magic.type)
        array.type++;
    if (magic.zero || array.type == ST_COUNT)
        rt_file_fail(&input->file,
                     "it is not an IDX file, and its name does not end in .npy, .safetensors, .csv, .tsv or .png");

    for (uint32_t size; array.rank < magic.rank; array.offset += sizeof size) {
        rt_input_require(input, array.offset, sizeof size, "its header");
        rt_input_read(input, array.offset, sizeof size, &size);
        rt_array_add_axis(&input->file, &array, be32toh(size));
    }
    rt_array_load(input, &array, result);
}
