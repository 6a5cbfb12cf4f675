package weft.soak;

/** What a round does to its victim. */
enum InjectedFault {
    KILL,
    STOP,
    NO_DESCRIPTORS,
    NO_MEMORY
}
