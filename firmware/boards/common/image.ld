/* Every board's layout. The build puts the regions and two sizes before it, and renames one of
 * .tables_in_ram and .tables_in_flash to .tables, which is where the tables then go. CODE is FLASH,
 * unless a boot stage copies the code into RAM. */
ENTRY(cortex_m_start)

SECTIONS {
    .boot_stage : {
        KEEP(*(.boot_stage))
        . = ALIGN(256);
    } > FLASH

    .text : {
        image_code_start = .;
        KEEP(*(.vectors))
        KEEP(*(.label))
        *(.text .text.*)
        *(.rodata .rodata.*)
        . = ALIGN(4);
        image_code_end = .;
    } > CODE AT > FLASH
    image_code_source = LOADADDR(.text);

    /* Lowest in RAM, so that an overflow faults rather than damaging the brain's state. */
    .stack (NOLOAD) : {
        image_stack_limit = .;
        . += image_stack_bytes;
        image_stack_top = .;
    } > RAM AT > RAM

    /* Survives a restart. */
    .kept (NOLOAD) : { *(.kept) } > RAM AT > RAM

    .data : ALIGN(4) {
        image_data_start = .;
        *(.data .data.* .tables_in_ram)
        . = ALIGN(4);
        image_data_end = .;
    } > RAM AT > FLASH
    image_data_source = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(4) {
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        image_bss_end = .;
    } > RAM AT > RAM

    /* What is here may go on to image_ram_end. */
    .open_ended (NOLOAD) : ALIGN(4) {
        *(.open_ended)
        image_ram_used = .;
    } > RAM AT > RAM

    .tables : ALIGN(4) {
        *(.tables_in_flash)
        . = ALIGN(4);
    } > FLASH

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
