package weft.provider.rsocket.wire;

import org.jspecify.annotations.Nullable;
import weft.provider.support.common.OversizedMessage;

/**
 * The two control values with which a {@code MESSAGE} endpoint tells its peer the sizes of a message that was too long.
 * Both ends of such a connection are Weft's, so librdmacm never meets them.
 */
public final class OversizeNotice {
    /** Masks a size, and also stands for any size that does not fit. */
    private static final int SIZE_MASK = (1 << 27) - 1;

    private static final int LENGTH = 2 << 27;
    private static final int ROOM = 3 << 27;

    private int lengthHeard = OversizedMessage.UNKNOWN;
    private int lengthDue;
    private int roomDue;

    public void schedule(OversizedMessage message) {
        lengthDue = LENGTH | Math.min(message.length(), SIZE_MASK);
        roomDue = ROOM | Math.min(message.room(), SIZE_MASK);
    }

    public boolean isDue() {
        return roomDue != 0;
    }

    /** Returns the next value to send. */
    public int takeDue() {
        int value = lengthDue != 0 ? lengthDue : roomDue;
        roomDue = value == roomDue ? 0 : roomDue;
        lengthDue = 0;
        return value;
    }

    /** Takes any control value, and returns the peer's notice once both of its values have arrived. */
    public @Nullable OversizedMessage onControl(int value) {
        int size = (value & SIZE_MASK) == SIZE_MASK ? OversizedMessage.UNKNOWN : value & SIZE_MASK;
        if ((value & ~SIZE_MASK) == LENGTH) {
            lengthHeard = size;
        }
        return (value & ~SIZE_MASK) == ROOM ? new OversizedMessage(lengthHeard, size) : null;
    }
}
