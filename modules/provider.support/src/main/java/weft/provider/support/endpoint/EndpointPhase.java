package weft.provider.support.endpoint;

/**
 * The states of an endpoint. Three events move it: the connection comes up, the program closes, and the link ends.
 *
 * <pre>
 *                  up             link ends
 *   CONNECTING ─────────► OPEN ─────────────► ENDED
 *       │ close            │ close              │ close
 *       ▼          up      ▼                    ▼
 *   CLOSE_ONCE_UP ────► DRAINING ─► CLOSING ─► RELEASING ─► DETACHED
 * </pre>
 *
 * A link can end in any state before {@code ENDED} or {@code RELEASING}, and the endpoint then goes to one of the two.
 */
enum EndpointPhase {
    CONNECTING,
    /** The program has closed, but sends wait for the connection. */
    CLOSE_ONCE_UP,
    OPEN,
    /** The program has closed, and the link has not been told yet. */
    DRAINING,
    /** The link is delivering its last data and its farewell. */
    CLOSING,
    /** The link has been released, and the program can still read what had arrived. */
    ENDED,
    /** Both the link and the program are done, and the last operations have yet to be failed. */
    RELEASING,
    /** The endpoint has left its queue and its fabric. */
    DETACHED;

    /** Whether the link is connected and has not been released. */
    boolean isUp() {
        return this == OPEN || this == DRAINING || this == CLOSING;
    }

    /** Whether the last link has been released. */
    boolean isOver() {
        return this == ENDED || this == RELEASING || this == DETACHED;
    }

    /** Whether the program has closed or aborted the endpoint. */
    boolean isClosed() {
        return this != OPEN && this != CONNECTING && this != ENDED;
    }

    EndpointPhase afterUp() {
        return switch (this) {
            case CONNECTING -> OPEN;
            case CLOSE_ONCE_UP -> DRAINING;
            default -> this;
        };
    }

    EndpointPhase afterClose() {
        return switch (this) {
            case CONNECTING -> CLOSE_ONCE_UP;
            case OPEN -> DRAINING;
            case ENDED -> RELEASING;
            default -> this;
        };
    }

    EndpointPhase afterLinkEnd() {
        return isClosed() ? RELEASING : ENDED;
    }
}
