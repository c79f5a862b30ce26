/* Every board's layout. The build puts MEMORY, image_stack_bytes and image_ram_end before it. */
ENTRY(cortex_m_start)

SECTIONS {
    .text : {
        KEEP(*(.boot_stage))
        . = ALIGN(256);
        KEEP(*(.vectors))
        KEEP(*(.label))
        *(.text .text.*)
    } > FLASH

    .rodata : ALIGN(4) {
        *(.rodata .rodata.*)
        . = ALIGN(4);
    } > FLASH

    /* Lowest in RAM, so that an overflow faults rather than damaging the brain's state. */
    .stack (NOLOAD) : {
        image_stack_limit = .;
        . += image_stack_bytes;
        image_stack_top = .;
    } > RAM

    /* Survives a restart. */
    .kept (NOLOAD) : { *(.kept) } > RAM

    .data : ALIGN(4) {
        image_data_start = .;
        *(.data .data.*)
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

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
