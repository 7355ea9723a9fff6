/* Which events get counters: validation at open, and each group's share of the time. */
#include "sim.h"

#include <stddef.h>

enum { COUNTERS = 64 };

/* One PMU's counters, and the events on them. */
struct placement {
    const struct event *holder[COUNTERS];
    int used;
    bool exclusive;
};

/* Finds a counter, moving earlier events to their other counters if that makes room. */
static bool assign(struct placement *placement, const struct event *event, uint64_t *tried)
{
    for (int counter = COUNTERS - 1; counter >= 0; counter--) {
        uint64_t bit = 1ULL << counter;
        if (!(event->counters & bit) || *tried & bit)
            continue;
        *tried |= bit;
        if (!placement->holder[counter] || assign(placement, placement->holder[counter], tried)) {
            placement->holder[counter] = event;
            return true;
        }
    }
    return false;
}

/* Events with the same config1 share a register. No kind of register comes in more than two. */
static bool register_is_free(const struct placement *placement, const struct event *event)
{
    const struct event *first = NULL;
    int taken = 0;
    for (int counter = 0; counter < COUNTERS; counter++) {
        const struct event *other = placement->holder[counter];
        if (!other || !other->shared || other->shared->id != event->shared->id)
            continue;
        if (other->attr.config1 == event->attr.config1)
            return true;
        if (!first) {
            first = other;
            taken = 1;
        } else if (other->attr.config1 != first->attr.config1) {
            taken = 2;
        }
    }
    return taken < event->shared->capacity;
}

static bool place(struct placement *placement, const struct event *event)
{
    uint64_t tried = 0;
    if (!event->counters)
        return true;
    if (event->shared && !register_is_free(placement, event))
        return false;
    placement->used++;
    return assign(placement, event, &tried);
}

/* x86 always counts the leader, and Arm counts whatever is or will be enabled. So disabled members
 * let a group open that can never run. */
static bool is_validated(const struct event *event, const struct pmu *pmu)
{
    if (event->pmu != pmu)
        return false;
    if (pmu->flags & PMU_ARM)
        return event->on || event->waits_for_exec;
    return event->on || event == event->leader;
}

/* As in the kernel, the trial PMU is empty: no watchdog, and no other groups. */
bool schedule_validate(const struct event *leader, const struct event *newcomer)
{
    struct placement placement = {0};
    const struct event *member;
    TAILQ_FOREACH (member, &leader->members, member_link)
        if (is_validated(member, newcomer->pmu) && !place(&placement, member))
            return false;
    return place(&placement, newcomer);
}

/* All of a group's enabled members, or none. */
static bool place_group(struct placement *placement, const struct event *leader)
{
    struct placement trial = *placement;
    const struct event *member;
    if (trial.exclusive || (leader->attr.exclusive && trial.used))
        return false;
    TAILQ_FOREACH (member, &leader->members, member_link)
        if (member->on && !place(&trial, member))
            return false;
    trial.exclusive = leader->attr.exclusive;
    *placement = trial;
    return true;
}

static bool is_flexible(const struct event *leader)
{
    return leader->on && !leader->attr.pinned;
}

/* One turn of the rotation: groups from `first` on go in until one does not fit. */
static bool run_turn(struct context *context, struct placement placement, struct event *first,
                     double length)
{
    struct event *leader = first;
    do {
        if (is_flexible(leader)) {
            if (!place_group(&placement, leader))
                return false;
            leader->share += length;
        }
        leader = TAILQ_NEXT(leader, group_link);
        if (!leader)
            leader = TAILQ_FIRST(&context->groups);
    } while (leader != first);
    return true;
}

/* A pinned group fails only once its task runs on the PMU. */
static bool visits_pmu(const struct context *context)
{
    if (context->pid == 0)
        return CPU_ISSET(machine_current_cpu(), &context->pmu->cpus);
    return context->pid < 0 || context->pmu->share_to > context->pmu->share_from;
}

void schedule_context(struct context *context)
{
    struct placement pinned = {0};
    struct event watchdog = {0}, *leader;
    const struct generic *cycles =
        machine_generic(context->pmu, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (machine.watchdog && cycles) {
        watchdog.counters = machine_counters_for(context->pmu, cycles->code);
        place(&pinned, &watchdog);
    }

    int flexible = 0;
    TAILQ_FOREACH (leader, &context->groups, group_link) {
        flexible += is_flexible(leader);
        leader->share = 0;
        if (leader->on && leader->attr.pinned && !leader->failed) {
            leader->share = place_group(&pinned, leader);
            leader->failed = leader->share == 0 && visits_pmu(context);
        }
    }

    bool all_fit = false;
    TAILQ_FOREACH (leader, &context->groups, group_link)
        if (is_flexible(leader) && !all_fit)
            all_fit = run_turn(context, pinned, leader, 1.0 / flexible);
    /* Rotation stops once everything fits. */
    TAILQ_FOREACH (leader, &context->groups, group_link)
        if (is_flexible(leader) && (all_fit || leader->share > 1 - 1e-9))
            leader->share = 1;
}
