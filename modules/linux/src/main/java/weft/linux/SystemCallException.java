package weft.linux;

import java.io.IOException;

/** A failed system call. */
public final class SystemCallException extends IOException {
    private static final long serialVersionUID = 1;

    private final int errno;

    /** Creates an exception whose message names the call and the error. */
    public SystemCallException(String call, int errno) {
        super(call + ": " + Errno.describe(errno));
        this.errno = errno;
    }

    /** One of {@link Errno}'s numbers. */
    public int errno() {
        return errno;
    }
}
