/* The machine's description: lines of a keyword and its fields, with integers in any C base. */
#include "sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct machine machine;

static char *word(void)
{
    char *text = strtok(NULL, " \n");
    if (!text)
        abort();
    return text;
}

static uint64_t number(void)
{
    return strtoull(word(), NULL, 0);
}

static double real(void)
{
    return strtod(word(), NULL);
}

/* The index of a new element of a fixed array. */
static int append(int *count, int limit)
{
    if (*count == limit)
        abort();
    return (*count)++;
}

static void read_cpus(cpu_set_t *cpus)
{
    for (uint64_t left = number(); left > 0; left--) {
        uint64_t cpu = number();
        CPU_SET(cpu, cpus);
    }
}

static void read_range(struct code_range *range)
{
    range->pmu = &machine.pmus[number()];
    range->mask = number();
    range->low = number();
    range->high = number();
}

static void read_kernel(void)
{
    machine.paranoid = (int)number();
    machine.cap_perfmon = number();
    machine.cap_sys_admin = number();
    machine.watchdog = number();
    machine.extended_types = number();
    machine.possible_cpus = (int)number();
    read_cpus(&machine.online);
    read_cpus(&machine.allowed);
    machine.affinity = machine.allowed;
}

static void read_pmu(struct pmu *pmu)
{
    snprintf(pmu->name, sizeof pmu->name, "%s", word());
    pmu->type = (uint32_t)number();
    pmu->flags = (unsigned)number();
    pmu->general = number();
    pmu->max_precise = (int)number();
    pmu->share_from = real();
    pmu->share_to = real();
    read_cpus(&pmu->cpus);
}

static void read_generic(struct generic *generic)
{
    generic->pmu = &machine.pmus[number()];
    generic->type = (uint32_t)number();
    generic->config = number();
    generic->code = number();
}

static void read_constraint(struct constraint *constraint)
{
    read_range(&constraint->codes);
    constraint->counters = number();
}

static void read_register(struct shared_register *shared)
{
    read_range(&shared->codes);
    shared->id = (int)number();
    shared->capacity = (int)number();
}

static void read_rule(struct rule *rule)
{
    read_range(&rule->codes);
    rule->config1_mask = number();
    rule->config1 = number();
    rule->cpu = (int)number();
    rule->error = (int)number();
    rule->total = real();
    rule->per_second = real();
    for (uint64_t left = number(); left > 0; left--) {
        struct reading *reading = &rule->readings[append(&rule->reading_count, MAX_READINGS)];
        reading->count = number();
        reading->enabled_ns = number();
        reading->running_ns = number();
    }
}

static void read_fault(struct fault *fault)
{
    snprintf(fault->call, sizeof fault->call, "%s", word());
    fault->counters_only = number();
    fault->persistent = number();
    fault->nth = (long)number();
    fault->error = (int)number();
}

static void read_redirect(int index)
{
    snprintf(machine.redirects[index].from, sizeof machine.redirects->from, "%s", word());
    snprintf(machine.redirects[index].to, sizeof machine.redirects->to, "%s", word());
}

static void read_line(const char *keyword)
{
    if (strcmp(keyword, "kernel") == 0)
        read_kernel();
    else if (strcmp(keyword, "pmu") == 0)
        read_pmu(&machine.pmus[append(&machine.pmu_count, MAX_PMUS)]);
    else if (strcmp(keyword, "generic") == 0)
        read_generic(&machine.generics[append(&machine.generic_count, MAX_RULES)]);
    else if (strcmp(keyword, "constraint") == 0)
        read_constraint(&machine.constraints[append(&machine.constraint_count, MAX_RULES)]);
    else if (strcmp(keyword, "register") == 0)
        read_register(&machine.registers[append(&machine.register_count, MAX_RULES)]);
    else if (strcmp(keyword, "rule") == 0)
        read_rule(&machine.rules[append(&machine.rule_count, MAX_RULES)]);
    else if (strcmp(keyword, "fault") == 0)
        read_fault(&machine.faults[append(&machine.fault_count, MAX_FAULTS)]);
    else if (strcmp(keyword, "redirect") == 0)
        read_redirect(append(&machine.redirect_count, MAX_REDIRECTS));
    else if (strcmp(keyword, "log") == 0)
        log_open(word());
    else
        abort();
}

void machine_load(const char *path)
{
    char *line = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        abort();
    while (getline(&line, &capacity, file) > 0)
        read_line(strtok(line, " \n"));
    free(line);
    fclose(file);
}

bool code_in_range(const struct code_range *range, const struct pmu *pmu, uint64_t code)
{
    code &= range->mask;
    return range->pmu == pmu && range->low <= code && code <= range->high;
}

/* The counters that can hold an event, or UINT64_MAX if the PMU does not know it. */
uint64_t machine_counters_for(const struct pmu *pmu, uint64_t code)
{
    for (int i = 0; i < machine.constraint_count; i++)
        if (code_in_range(&machine.constraints[i].codes, pmu, code))
            return machine.constraints[i].counters;
    return pmu->flags & PMU_LISTED_ONLY ? UINT64_MAX : pmu->general;
}

const struct generic *machine_generic(const struct pmu *pmu, uint32_t type, uint64_t config)
{
    for (int i = 0; i < machine.generic_count; i++) {
        const struct generic *generic = &machine.generics[i];
        if (generic->pmu == pmu && generic->type == type && generic->config == config)
            return generic;
    }
    return NULL;
}

/* The simulated process stays on the first CPU that it may use. */
int machine_current_cpu(void)
{
    int cpu = 0;
    while (!CPU_ISSET(cpu, &machine.affinity))
        cpu++;
    return cpu;
}
