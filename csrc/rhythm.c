/* Follows the steps by the span of the shins or, near head-on, by the lifting foot. */
#include <math.h>
#include <string.h>

#include "internal.h"
#include "silhouettes.h"

enum { SHINS = 48, FEET = 58 };

/* The cadences tried rise by equal factors, and there is a broad preference for the usual one. */
#define CADENCES 150
#define SLOWEST_HZ 0.7
#define FASTEST_HZ 3.0
#define USUAL_HZ 1.8

#define CLEAR_FOOT_PX 1.3

/* The foot lifts about this share of a step after the legs are widest. */
#define FOOT_LAG 0.15

/* Seen head-on, the span of the shins swings by less than the first, and tells nothing. */
#define FAINT_SPAN_PX 0.7
#define CLEAR_SPAN_PX 1.7

/* A bob of 1% of the height counts as much as a span that swings by 2 pixels. */
#define BOB_WEIGHT_PX 200.0

#define TREND_SAMPLES 8.0
#define WINDOW_STEPS 0.6

/* Blurs by a Gaussian; each sample is `width` numbers. There are zeros beyond the ends,
 * so that the first and last frames weigh no more than others. */
GD_INLINE void blur(const double *restrict values, size_t count, size_t width, double sigma,
                    double *restrict out)
{
    size_t reach = (size_t)(3 * sigma + 0.5), size = count * width;
    double total = 1;
    memcpy(out, values, size * sizeof(double));
    for (size_t lag = 1; lag <= reach; lag++) {
        double tap = exp(-0.5 * (double)(lag * lag) / (sigma * sigma));
        total += 2 * tap;
        for (size_t i = lag * width; i < size; i++)
            out[i] += tap * values[i - lag * width];
        for (size_t i = lag * width; i < size; i++)
            out[i - lag * width] += tap * values[i];
    }
    for (size_t i = 0; i < size; i++)
        out[i] /= total;
}

/* Takes from `rest` what it has in common with `power`. */
static void take_out(const double *power, size_t count, double *rest)
{
    double shared = 0, squared = 1e-9;
    for (size_t i = 0; i < count; i++) {
        shared += rest[i] * power[i];
        squared += power[i] * power[i];
    }
    for (size_t i = 0; i < count; i++)
        rest[i] -= power[i] * shared / squared;
}

static void take_mean(double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        values[i] -= sum / (double)count;
}

/* What the nearest parabola leaves of the head's height. `rest` holds three values a frame. */
static void tops_off_a_parabola(const gd_walk *walk, double *rest)
{
    size_t count = walk->count;
    double *line = rest + count, *bend = line + count;
    for (size_t i = 0; i < count; i++) {
        rest[i] = walk->boxes[4 * i + 1];
        line[i] = (double)walk->ticks[i];
    }
    take_mean(line, count);
    for (size_t i = 0; i < count; i++)
        bend[i] = line[i] * line[i];
    take_mean(bend, count);
    take_out(line, count, bend);
    take_mean(rest, count);
    take_out(line, count, rest);
    take_out(bend, count, rest);
}

enum { SPAN, FOOT, BOB, SEEN, SIGNALS };

/* (length, SIGNALS): each less its slow trend, with zeros in the gaps. */
GD_INLINE void swings_of(const gd_walk *walk, size_t length, double *scratch, double *swings)
{
    memset(swings, 0, length * SIGNALS * sizeof(double));
    tops_off_a_parabola(walk, scratch);
    for (size_t i = 0; i < walk->count; i++) {
        const uint8_t *frame = walk->frames + i * GD_FRAME * GD_FRAME;
        double *own = swings + (size_t)walk->ticks[i] * SIGNALS, span = 0;
        float left[FEET - SHINS], right[FEET - SHINS], area[FEET - SHINS];
        gd_row_profiles(frame + SHINS * GD_FRAME, FEET - SHINS, GD_FRAME, left, right, area);
        for (size_t r = 0; r < FEET - SHINS; r++)
            span += right[r] - left[r];
        int64_t feet = gd_pixel_sum(frame + FEET * GD_FRAME, (GD_FRAME - FEET) * GD_FRAME);
        own[SPAN] = span / (FEET - SHINS);
        own[FOOT] = -(double)feet / (255 * (GD_FRAME - FEET));
        own[BOB] = scratch[i] / (walk->boxes[4 * i + 3] - walk->boxes[4 * i + 1]);
        own[SEEN] = 1;
    }
    blur(swings, length, SIGNALS, TREND_SAMPLES, scratch);
    for (size_t t = 0; t < length; t++)
        for (size_t k = 0; k < SEEN && swings[t * SIGNALS + SEEN] > 0; k++)
            swings[t * SIGNALS + k] -= scratch[t * SIGNALS + k] / scratch[t * SIGNALS + SEEN];
}

/* One signal's amplitude at each cadence, by Goertzel's recurrence. */
GD_INLINE void amplitudes(const double *signal, const double *window, size_t length,
                          const double *cosines, double *restrict out)
{
    double last[CADENCES] = {0}, before[CADENCES] = {0};
    for (size_t t = 0; t < length; t++) {
        double value = window[t] * signal[t * SIGNALS];
        for (size_t c = 0; c < CADENCES; c++) {
            double next = value + 2 * cosines[c] * last[c] - before[c];
            before[c] = last[c];
            last[c] = next;
        }
    }
    for (size_t c = 0; c < CADENCES; c++)
        out[c] = sqrt(fabs(last[c] * last[c] + before[c] * (before[c] - 2 * cosines[c] * last[c])));
}

GD_INLINE double cadence_of(const double *swings, size_t length, double rate_hz, double *window)
{
    double total = 0, growth = log(FASTEST_HZ / SLOWEST_HZ) / (CADENCES - 1);
    for (size_t t = 0; t < length; t++)
        total += window[t] = sin(GD_PI * (double)(t + 1) / (double)(length + 1));
    for (size_t t = 0; t < length; t++)
        window[t] *= 2 / total;

    double cosines[CADENCES], half_cosines[CADENCES], full[SEEN][CADENCES], half[BOB][CADENCES];
    for (int c = 0; c < CADENCES; c++) {
        half_cosines[c] = cos(GD_PI * SLOWEST_HZ * exp(growth * c) / rate_hz);
        cosines[c] = 2 * half_cosines[c] * half_cosines[c] - 1;
    }
    for (size_t k = 0; k < SEEN; k++)
        amplitudes(swings + k, window, length, cosines, full[k]);
    for (size_t k = 0; k < BOB; k++)
        amplitudes(swings + k, window, length, half_cosines, half[k]);

    double strength[CADENCES], most = -INFINITY;
    int peak = 0;
    for (int c = 0; c < CADENCES; c++) {
        double bob = BOB_WEIGHT_PX * full[BOB][c];
        strength[c] = sqrt(full[SPAN][c] * full[SPAN][c] + full[FOOT][c] * full[FOOT][c] + bob * bob);
        /* From a slant every other step looks narrow, so a swing at half the rate speaks for a
         * cadence too, unless the feet keep that slower time themselves. */
        int feet_are_slower = half[FOOT][c] > CLEAR_FOOT_PX && half[FOOT][c] > 1.7 * full[FOOT][c];
        strength[c] += (feet_are_slower ? -0.5 : 0.5) * half[SPAN][c];
        double oddness = (growth * c - log(USUAL_HZ / SLOWEST_HZ)) / 0.4;
        double preferred = strength[c] * exp(-0.5 * oddness * oddness);
        peak = preferred > most ? c : peak;
        most = preferred > most ? preferred : most;
    }
    /* The preference chooses between peaks, and must not move the one chosen. */
    int best = peak;
    for (int c = CADENCES - 1; c >= 0; c--)
        if (fabs(growth * (c - peak)) < 0.2 && strength[c] >= strength[best])
            best = c;
    return SLOWEST_HZ * exp(growth * best);
}

/* The part of a signal near one frequency, in turns a sample, as a turning complex number. */
GD_INLINE void oscillation(const double *signal, size_t length, double frequency, double *scratch,
                           double *out)
{
    double *carrier = scratch, *still = scratch + 2 * length;
    double turn_x = cos(2 * GD_PI * frequency), turn_y = sin(2 * GD_PI * frequency);
    for (size_t t = 0; t < length; t++) {
        carrier[2 * t] = t ? carrier[2 * t - 2] * turn_x - carrier[2 * t - 1] * turn_y : 1;
        carrier[2 * t + 1] = t ? carrier[2 * t - 2] * turn_y + carrier[2 * t - 1] * turn_x : 0;
        still[2 * t] = 2 * signal[t * SIGNALS] * carrier[2 * t];
        still[2 * t + 1] = -2 * signal[t * SIGNALS] * carrier[2 * t + 1];
    }
    blur(still, length, 2, WINDOW_STEPS / frequency, out);
    for (size_t t = 0; t < length; t++) {
        double x = out[2 * t], y = out[2 * t + 1];
        out[2 * t] = x * carrier[2 * t] - y * carrier[2 * t + 1];
        out[2 * t + 1] = x * carrier[2 * t + 1] + y * carrier[2 * t];
    }
}

static size_t length_of(const gd_walk *walk) { return (size_t)walk->ticks[walk->count - 1] + 1; }

size_t gd_rhythm_scratch_size(const gd_walk *walk)
{
    return (2 * SIGNALS + 2) * length_of(walk) + 3 * walk->count;
}

GD_CLONED double gd_step_rhythm(const gd_walk *walk, double rate_hz, double *scratch, double *legs,
                                double *bob, double *stride)
{
    size_t length = length_of(walk);
    double *swings = scratch, *by_foot = swings + SIGNALS * length, *rest = by_foot + 2 * length;
    swings_of(walk, length, rest, swings);
    double cadence_hz = cadence_of(swings, length, rate_hz, rest), swing = 0;
    oscillation(swings + SPAN, length, cadence_hz / rate_hz / 2, rest, stride);
    oscillation(swings + SPAN, length, cadence_hz / rate_hz, rest, legs);
    oscillation(swings + FOOT, length, cadence_hz / rate_hz, rest, by_foot);

    for (size_t i = 0; i < walk->count; i++) {
        const double *own = legs + 2 * walk->ticks[i];
        swing += sqrt(own[0] * own[0] + own[1] * own[1]) / (double)walk->count;
    }
    double trust = fmin(fmax((swing - FAINT_SPAN_PX) / (CLEAR_SPAN_PX - FAINT_SPAN_PX), 0), 1);
    double lag_x = cos(2 * GD_PI * FOOT_LAG), lag_y = sin(2 * GD_PI * FOOT_LAG);
    for (size_t t = 0; t < length; t++) {
        double x = by_foot[2 * t], y = by_foot[2 * t + 1];
        legs[2 * t] = trust * legs[2 * t] + x * lag_x - y * lag_y;
        legs[2 * t + 1] = trust * legs[2 * t + 1] + x * lag_y + y * lag_x;
        bob[t] = swings[t * SIGNALS + BOB];
    }
    return cadence_hz;
}
