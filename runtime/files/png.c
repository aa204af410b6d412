/* PNG pictures as u8[height, width, channels], through libpng. Samples are taken as they are, with no gamma. */
#include "runtime/files/formats.h"

#include <png.h>

enum {
    SIGNATURE_BYTES = 8,
    MOST_CHANNELS = 4,
    MOST_DEFLATE_RATIO = 1032,
};

typedef struct {
    png_structp png;
    png_infop info;
    Input *input;
    int64_t offset;
    RtObject *pixels;
} Codec;

static void on_error(png_structp png, png_const_charp message)
{
    rt_file_fail(png_get_error_ptr(png), "invalid PNG: %s", message);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void create_info(Codec *codec, const File *file)
{
    codec->info = png_create_info_struct(codec->png);
    if (!codec->info)
        rt_file_fail(file, "out of memory");
}

/* ---- Reading ---- */

static void read_bytes(png_structp png, png_bytep to, size_t count)
{
    Codec *codec = png_get_io_ptr(png);

    rt_input_require(codec->input, codec->offset, (int64_t)count, "its picture");
    rt_input_read(codec->input, codec->offset, (int64_t)count, to);
    codec->offset += (int64_t)count;
}

static void free_decoder(void *context)
{
    Codec *codec = context;

    png_destroy_read_struct(&codec->png, &codec->info, NULL);
    rt_release(codec->pixels);
}

static Array decode(Codec *codec)
{
    const File *file = &codec->input->file;
    png_structp png = codec->png;
    png_infop info = codec->info;

    png_set_read_fn(png, codec, read_bytes);
    png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_info(png, info);
    png_set_benign_errors(png, false); /* a flawed colour profile was harmless, but flawed pixels are not */
    int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if (height * (int64_t)png_get_rowbytes(png, info) / MOST_DEFLATE_RATIO > codec->input->size)
        rt_file_fail(file, "it is cut short: %lld bytes cannot hold %lld by %lld pixels", (long long)codec->input->size,
                     (long long)width, (long long)height);

    png_set_expand(png); /* a palette to colours, and transparency to a channel */
    png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    Array array = {.type = DT_U8, .rank = 3, .sizes = {height, width, png_get_channels(png, info)}};
    codec->pixels = rt_tensor_new(file->site, 1, array.rank, array.sizes);
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < height; y++)
            png_read_row(png, (png_bytep)codec->pixels->data + y * width * array.sizes[2], NULL);
    png_read_end(png, NULL);
    return array;
}

void rt_png_read(Input *input, RtValue *result)
{
    const char *contents = rt_input_contents(input);

    if (input->size < SIGNATURE_BYTES || png_sig_cmp((png_const_bytep)contents, 0, SIGNATURE_BYTES) != 0)
        rt_file_fail(&input->file, "it is not a PNG file");

    Codec codec = {png_create_read_struct(PNG_LIBPNG_VER_STRING, &input->file, on_error, on_warning), .input = input};
    RtCleanup cleanup;

    rt_cleanup_add(&cleanup, free_decoder, &codec);
    create_info(&codec, &input->file);
    Array array = decode(&codec);

    /* From here on, the file is its pixels. */
    rt_release(input->contents);
    input->contents = rt_retain(codec.pixels);
    input->size = codec.pixels->length;
    rt_cleanup_run(&cleanup);
    rt_array_load(input, &array, result);
}

/* ---- Writing ---- */

static void write_bytes(png_structp png, png_bytep bytes, size_t count)
{
    rt_output_write(png_get_io_ptr(png), bytes, (int64_t)count);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static void free_encoder(void *context)
{
    Codec *codec = context;

    png_destroy_write_struct(&codec->png, &codec->info);
}

static void check_picture(const File *file, const RtValue *tensor)
{
    const int64_t most[] = {PNG_USER_HEIGHT_MAX, PNG_USER_WIDTH_MAX, MOST_CHANNELS};
    bool fits = tensor->dtype == DT_U8 && (tensor->rank == 2 || tensor->rank == 3);
    char shape[SHAPE_TEXT_BYTES];

    for (int32_t axis = 0; fits && axis < tensor->rank; axis++)
        fits = tensor->sizes[axis] >= 1 && tensor->sizes[axis] <= most[axis];
    if (!fits)
        rt_file_fail(file,
                     "a picture is u8[height, width] or u8[height, width, channels], with sides of 1 to %d and 1 to %d "
                     "channels, and not %s%s",
                     PNG_USER_WIDTH_MAX, MOST_CHANNELS, dtype_name(tensor->dtype),
                     rt_shape_text(shape, tensor->rank, tensor->sizes));
}

void rt_png_write(Output *output, const RtValue *tensor)
{
    static const int color_types[MOST_CHANNELS] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                                   PNG_COLOR_TYPE_RGB_ALPHA};

    check_picture(&output->file, tensor);

    int64_t height = tensor->sizes[0], width = tensor->sizes[1], channels = tensor->rank == 3 ? tensor->sizes[2] : 1;
    Codec codec = {.png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &output->file, on_error, on_warning)};
    RtCleanup cleanup;

    rt_cleanup_add(&cleanup, free_encoder, &codec);
    create_info(&codec, &output->file);
    png_set_write_fn(codec.png, output, write_bytes, flush_nothing);
    png_set_IHDR(codec.png, codec.info, width, height, CHAR_BIT, color_types[channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec.png, codec.info);
    for (int64_t y = 0; y < height; y++)
        png_write_row(codec.png, (png_const_bytep)tensor->data + y * width * channels);
    png_write_end(codec.png, NULL);
    rt_cleanup_run(&cleanup);
}
