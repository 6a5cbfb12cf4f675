package weft.device.verbs.adapter;

/** The adapters whose drivers depart from what their attributes say, or from what the others do. */
enum AdapterFamily {
    /** NVIDIA ConnectX, whose {@code max_qp_wr} counts blocks of 64 bytes. A request takes at least four. */
    CONNECTX,
    /** Azure's adapter, which grants any inline size but sends nothing inline, and has no datagrams for programs. */
    MANA,
    SOFT_ROCE,
    SOFT_IWARP,
    OTHER;

    private static final int CONNECTX_DEPTH = 8192;

    static AdapterFamily of(int vendor, String name) {
        return switch (vendor) {
            case 0x02c9 -> CONNECTX;
            case 0x1414 -> MANA;
            case 0xffffff -> SOFT_ROCE;
            case 0x626d74 -> SOFT_IWARP;
            default -> name.startsWith("mana") ? MANA : OTHER; // Older kernels report no vendor for MANA.
        };
    }

    /** Whether the adapter is kernel code, which posts by system call and never announces a pair's last request. */
    boolean isSoftware() {
        return this == SOFT_ROCE || this == SOFT_IWARP;
    }

    int queueDepth(int reported) {
        return this == CONNECTX ? Math.min(reported, CONNECTX_DEPTH) : reported;
    }
}
