package weft.sockets.link;

import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import weft.sockets.io.SegmentView;

/** What the two directions of a connection share: a count of TCP's bytes, and at most one bypass at a time. */
public abstract sealed class Direction permits Inbound, Outbound {
    final SocketConnection connection;

    /** Held for the whole of a read or write. */
    final ReentrantLock lock = new ReentrantLock();

    final SegmentView view = new SegmentView();
    volatile @Nullable Bypass bypass;

    // Reports read these two without the lock.
    long onKernel;
    long onWeft;

    private final @Nullable TrafficMeter meter;
    private volatile boolean pinned;
    private volatile boolean moving;

    Direction(SocketConnection connection, @Nullable TrafficMeter meter) {
        this.connection = connection;
        this.meter = meter;
    }

    /** Whether {@link #attach} would succeed now. */
    public final boolean mayMove() {
        return bypass == null && !pinned;
    }

    /** Takes over a bypass, or closes it if this direction has one or must stay on TCP. */
    public final void attach(Bypass offered) {
        boolean taken;
        synchronized (this) {
            taken = mayMove();
            if (taken) {
                bypass = offered;
            }
        }
        if (taken) {
            onAttached(offered);
        } else {
            offered.close();
        }
    }

    /** Ends the attempt that {@link SocketConnection.Owner#move} began, whatever came of it. */
    public final void endAttempt() {
        moving = false;
    }

    abstract void onAttached(Bypass attached);

    final void cancelNotification(Runnable action) {
        Bypass current = bypass;
        if (current != null) {
            current.stream.notifyWhen(0, action);
        }
    }

    /** Refuses every later bypass, and returns the present one. */
    final synchronized @Nullable Bypass pin() {
        pinned = true;
        return bypass;
    }

    /** Goes back to TCP. The reason is null if the program has ended the direction. */
    final void leave(@Nullable Bypass left, @Nullable String why) {
        synchronized (this) {
            if (left == null || !left.equals(bypass)) {
                return;
            }
            bypass = null;
        }
        left.close();
        connection.onLeft(this, left, why);
    }

    final void countKernel(long bytes) {
        if (bytes > 0) {
            onKernel += bytes;
            long busy = meter == null ? 0 : meter.count(bytes);
            if (busy > 0
                    && meter != null
                    && !moving
                    && mayMove()
                    && connection.owner.isWorthMoving(busy)
                    && meter.tryAttempt()) {
                moving = true;
                connection.owner.move(connection, this);
            }
        }
    }
}
