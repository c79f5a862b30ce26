#include "attention.h"

/* Evidence is Q8 of signal over noise, summed over frames less a toll on each. */
#define MOST_EVIDENCE 2000 /* from one frame */
#define TOLL 840
#define PROOF 2000
#define DOUBTFUL_TOLL 520
#define DOUBTFUL_PROOF 2000
#define LONGEST_CHECK DARTER_MILLISECONDS(300)
#define CLEAR 800
#define SHAKY 640
#define CLARITY_MEMORY DARTER_MILLISECONDS(40)
#define USURPING_SCORE 260
#define LONGEST_UNCHANGED DARTER_MILLISECONDS(700)

static bool has_left(darter_point from, const darter_target *target, int32_t pixels)
{
    return !darter_zone_touches((darter_zone){from, pixels}, target->filter.place, 0);
}

bool darter_attention_is_shaky(const darter_attention *attention)
{
    return attention->clarity < SHAKY;
}

static bool prefers(const darter_attention *attention, const darter_candidate *candidate)
{
    const darter_target *target = &attention->target;
    if (attention->phase == DARTER_ATTENTION_TRACKING) {
        return darter_attention_is_shaky(attention) && candidate->score > USURPING_SCORE &&
               candidate->polarity == target->polarity && !target->plain;
    }
    bool other = has_left(candidate->place, target, target->reach) ||
                 candidate->polarity != target->polarity;
    return attention->doubtful &&
           (!candidate->doubtful || (other && candidate->score > attention->score * 3 / 2));
}

void darter_attention_offer(darter_attention *attention, const darter_eye_tables *eye,
                            const darter_candidate *candidate)
{
    if (attention->phase != DARTER_ATTENTION_IDLE && !prefers(attention, candidate)) {
        return;
    }
    *attention = (darter_attention){.phase = DARTER_ATTENTION_CHECKING,
                                    .score = candidate->score,
                                    .doubtful = candidate->doubtful,
                                    .last_place = candidate->place};
    darter_target_begin(&attention->target, eye, candidate);
}

static bool has_grown(const darter_attention *attention)
{
    return attention->last_area && attention->target.area > attention->last_area * 4 / 3;
}

static darter_attention_phase check(darter_attention *attention, int32_t clarity, int32_t wariness)
{
    attention->evidence += darter_min(clarity, MOST_EVIDENCE) -
                           (attention->doubtful ? DOUBTFUL_TOLL + (wariness - 256) / 3 : TOLL);
    if (attention->evidence < 0 || attention->target.age > LONGEST_CHECK) {
        return DARTER_ATTENTION_IDLE;
    }
    bool proven = attention->doubtful
                      ? attention->evidence > DOUBTFUL_PROOF + (wariness - 256) * 10 &&
                            (attention->target.has_travelled || has_grown(attention))
                      : attention->evidence > PROOF;
    return proven ? DARTER_ATTENTION_TRACKING : DARTER_ATTENTION_CHECKING;
}

/* In clutter, what neither moves nor grows is background that the memory has wrong. */
static bool is_inert(darter_attention *attention, const darter_scene *scene)
{
    const darter_target *target = &attention->target;
    attention->unchanged += scene->dt;
    if ((target->in_open && target->plain) || has_left(attention->last_place, target, DARTER_Q16) ||
        target->area > attention->last_area + attention->last_area / 4) {
        attention->unchanged = 0;
        attention->last_place = target->filter.place;
        attention->last_area = target->area;
    }
    return attention->unchanged > LONGEST_UNCHANGED;
}

void darter_attention_step(darter_attention *attention, const darter_scene *scene)
{
    const int32_t dt = scene->dt;
    int32_t clarity = darter_target_follow(&attention->target, scene,
                                           attention->phase == DARTER_ATTENTION_TRACKING);
    attention->clarity =
        darter_toward(attention->clarity, darter_min(clarity, 4 * SHAKY),
                      darter_share(dt, darter_min(attention->target.age, CLARITY_MEMORY)));
    attention->unseen =
        clarity > CLEAR ? darter_max(attention->unseen - 2 * dt, 0) : attention->unseen + dt;
    if (attention->phase == DARTER_ATTENTION_CHECKING) {
        /* The area takes a few frames to settle. */
        attention->last_area = attention->target.age < CLARITY_MEMORY
                                   ? darter_max(attention->last_area, attention->target.area)
                                   : attention->last_area;
        attention->phase = check(attention, clarity, scene->search->wariness);
    }
    /* A young track has not earned a long wait. */
    if (attention->unseen >
        darter_min(scene->eye->coast, attention->target.age / 2 + DARTER_MILLISECONDS(10))) {
        attention->phase = DARTER_ATTENTION_IDLE;
    } else if (attention->phase == DARTER_ATTENTION_TRACKING && is_inert(attention, scene)) {
        darter_memory_forget(scene->memory, darter_attention_zone(attention));
        attention->phase = DARTER_ATTENTION_IDLE;
    }
}

darter_zone darter_attention_zone(const darter_attention *attention)
{
    const darter_target *target = &attention->target;
    return (darter_zone){target->filter.place,
                         attention->phase == DARTER_ATTENTION_TRACKING ? target->reach : 0};
}
