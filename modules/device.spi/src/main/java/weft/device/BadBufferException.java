package weft.device;

import org.jspecify.annotations.Nullable;

/**
 * A program's buffer cannot be used: its arena is closed or confined to another thread, it is read-only, or it maps a
 * file that has been truncated. Only {@link BufferAccess} creates this exception, so no other failure can be mistaken
 * for it.
 */
public final class BadBufferException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    BadBufferException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
