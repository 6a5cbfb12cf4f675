package weft.soak;

/** The fault that a round injects into one worker. */
enum InjectedFault {
    KILL,
    STOP,
    NO_DESCRIPTORS,
    NO_MEMORY
}
