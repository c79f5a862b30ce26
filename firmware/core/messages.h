/* What a host and a board say to each other. The host asks and the board answers, once for each
 * request; a board never speaks first. A message is a darter_envelope and then the body that its
 * kind names, little-endian. link.h puts it on the wire. */
#ifndef DARTER_MESSAGES_H
#define DARTER_MESSAGES_H

#include "brain.h"

#define DARTER_PROTOCOL 1
#define DARTER_CHUNK_BYTES 256 /* the most data in one piece of tables or of learned bytes */
#define DARTER_HISTORY 32      /* the bits of darter_step_record.history */

/* Each kind, with the body of its request -> the body of its answer. */
typedef enum {
    DARTER_KIND_HELLO = 1,     /* nothing -> darter_identity; changes nothing */
    DARTER_KIND_RESET,         /* darter_reset -> nothing */
    DARTER_KIND_STEP,          /* darter_sense, input -> darter_step_record, output */
    DARTER_KIND_STAGE_TABLES,  /* darter_span, data -> nothing; the tables in force stay so */
    DARTER_KIND_ADOPT_TABLES,  /* darter_span of the whole block -> nothing; lasts until reboot */
    DARTER_KIND_READ_LEARNED,  /* darter_span -> data */
    DARTER_KIND_WRITE_LEARNED, /* darter_span, data -> nothing */
} darter_kind;

/* Any answer but DONE has no body, except BAD_TABLES. */
typedef enum {
    DARTER_VERDICT_NONE, /* marks a request, so that an echo of it is never taken for an answer */
    DARTER_VERDICT_DONE,
    DARTER_VERDICT_UNKNOWN_KIND,
    DARTER_VERDICT_MALFORMED,    /* wrong length, or a span out of range */
    DARTER_VERDICT_NOT_RESET,    /* no RESET since boot or new tables: how a host sees a reboot */
    DARTER_VERDICT_OTHER_TABLES, /* RESET named a hash that is not in force */
    DARTER_VERDICT_NO_ROOM,
    DARTER_VERDICT_BAD_TABLES, /* the body is one byte, a darter_tables_status */
} darter_verdict;

/* An answer repeats its request's envelope, with a verdict. A request that repeats the envelope of
 * the one before is answered again but not obeyed again, so a host may retry anything. */
typedef struct {
    uint8_t kind, verdict;
    uint16_t sequence; /* one more than the last request's */
    uint32_t time_us;  /* the host's clock when it first sent the request; wraps */
} darter_envelope;

typedef struct {
    uint32_t hash; /* of the tables that the host expects */
} darter_reset;

typedef struct {
    uint32_t offset, bytes;
} darter_span;

typedef struct {
    uint32_t history; /* bit n: the request n before this one was a STEP, and the brain took it */
    uint32_t start_tick, step_ticks;
    uint32_t stage_ticks[DARTER_STAGES]; /* 0 for a stage that did not run */
} darter_step_record;

typedef enum {
    DARTER_BOOT_UNKNOWN,
    DARTER_BOOT_POWER_ON,
    DARTER_BOOT_RESET_PIN,
    DARTER_BOOT_SOFTWARE,
    DARTER_BOOT_BROWNOUT,
    DARTER_BOOT_WATCHDOG,
    DARTER_BOOT_HARD_FAULT,
} darter_boot_cause;

/* What only the board knows. */
typedef struct {
    char name[16]; /* zero-padded */
    uint32_t clock_hz, tick_hz, baud;
    uint32_t boot_cause;                  /* a darter_boot_cause */
    uint32_t fault_address, fault_status; /* after a hard fault: the PC, and CFSR if there is one */
    uint32_t peak_stack_bytes;
    uint32_t uart_overruns; /* times that bytes were lost before the node saw them */
} darter_board_facts;

/* Packets that a receiver threw away. */
typedef struct {
    uint32_t bad_crc, cut_short, too_long;
} darter_link_faults;

typedef struct {
    uint32_t protocol; /* first in every version, so that any host can name a mismatch */
    uint32_t hash;
    char brain[16]; /* zero-padded; empty if no tables are in force */
    darter_shape shape;
    uint32_t room_bytes; /* the largest table block that can be staged */
    darter_board_facts board;
    darter_link_faults faults; /* these three count from boot */
    uint32_t refused, repeated;
} darter_identity;

#endif
