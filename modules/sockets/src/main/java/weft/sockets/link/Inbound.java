package weft.sockets.link;

import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.fabric.Reason;

/**
 * Reads a connection's bytes in order, from TCP and from each {@link Bypass}. The end of the input, and every error
 * but the loss of a bypass's bytes, is the kernel's to report. Thread-safe.
 */
public final class Inbound extends Direction {
    /** Whether the next byte comes from the bypass, or is announced there. */
    private volatile boolean diverted;

    /** Set once bytes may have been lost, so that TCP's later bytes or its clean end must not be shown. */
    private volatile @Nullable FabricException loss;

    private int kernelTimeoutMillis;

    Inbound(SocketConnection connection, @Nullable TrafficMeter meter) {
        super(connection, meter);
    }

    @Override
    void onAttached(Bypass attached) {
        if (attached.isEarly()) {
            attached.agreed = true;
            diverted = true;
        }
    }

    /** The blocking read of a socket's stream, where {@code kernel} is that of the JDK's socket. */
    public int read(InputStream kernel, byte[] target, int offset, int length, int timeoutMillis, boolean interruptible)
            throws IOException {
        Deadline deadline = Deadline.after(Deadline.nanosOf(timeoutMillis));
        lockBefore(deadline);
        try {
            boolean waited = false;
            for (Bypass source; (source = source()) != null; waited = true) {
                long wait = waited ? deadline.remaining() : deadline.nanos();
                int count = take(source, view.of(target), offset, length, wait, interruptible);
                if (count > 0) {
                    return count;
                } else if (wait == 0) {
                    throw timedOut();
                }
            }
            setKernelTimeout(waited ? deadline.remainingMillis() : timeoutMillis);
            int count = kernel.read(target, offset, allowed(length));
            onKernelRead(count);
            return count;
        } finally {
            lock.unlock();
        }
    }

    /** As {@link SocketChannel#read(ByteBuffer)}. */
    public int read(SocketChannel kernel, ByteBuffer target, boolean blocking) throws IOException {
        lock.lock();
        try {
            for (Bypass source; (source = source()) != null; ) {
                int count = take(source, target, blocking);
                if (count > 0 || !target.hasRemaining() || (!blocking && diverted && source.equals(bypass))) {
                    return count;
                }
            }
            int end = target.limit();
            int count;
            try {
                count = kernel.read(target.limit(target.position() + allowed(target.remaining())));
            } finally {
                target.limit(end);
            }
            onKernelRead(count);
            return count;
        } finally {
            lock.unlock();
        }
    }

    /** As {@link SocketChannel#read(ByteBuffer[], int, int)}. */
    public long read(SocketChannel kernel, ByteBuffer[] targets, int offset, int length, boolean blocking)
            throws IOException {
        lock.lock();
        try {
            if (source() == null && bypass == null) {
                long count = kernel.read(targets, offset, length);
                onKernelRead(count);
                return count;
            }
            for (int i = offset; i < offset + length; i++) {
                checkWritable(targets[i]);
            }
            long total = 0;
            for (int i = offset; i < offset + length; i++) {
                if (targets[i].hasRemaining()) {
                    int count = total == 0 ? read(kernel, targets[i], blocking) : takeMore(targets[i]);
                    total += count;
                    if (count <= 0 || targets[i].hasRemaining()) {
                        break;
                    }
                }
            }
            return total;
        } finally {
            lock.unlock();
        }
    }

    /** As {@link InputStream#available}. */
    public int available(InputStream kernel) throws IOException {
        int inRing = unread();
        Bypass source = bypass;
        boolean ringOnly = source != null && diverted && (source.stream.readiness() & ByteStream.HANG_UP) == 0;
        return ringOnly ? inRing : inRing + kernel.available();
    }

    /** The bytes that wait in a bypass. */
    int unread() {
        if (bypass == null) {
            return 0;
        }
        catchUp();
        Bypass source = bypass;
        return source != null && source.switched ? source.stream.available() : 0;
    }

    /** Whether a selector must ask {@link #isReady}, and not the kernel. */
    boolean isDiverted() {
        return (diverted && bypass != null) || loss != null;
    }

    boolean isReady() {
        Bypass source = bypass;
        int readiness = source == null ? 0 : source.stream.readiness();
        if (source != null && (readiness & ByteStream.READABLE) != 0) {
            // Words and the end are readable too, and are nothing for the program to read.
            if ((source.switched && (readiness & ByteStream.HANG_UP) == 0) || (unread() > 0 && diverted)) {
                return true;
            }
        }
        return loss != null;
    }

    boolean notifyWhenReady(Runnable action) {
        Bypass source = bypass;
        return source != null && source.stream.notifyWhen(ByteStream.READABLE, action);
    }

    /** Asks the writer to go back to TCP for good. What is in the bypass is still read first. */
    void recall() {
        Bypass source = pin();
        if (source != null) {
            source.stream.shutdownOutput();
        }
    }

    /** Drops what is unread. The kernel's input must be shut or closed already, or later bytes would be read. */
    void end() {
        loss = null;
        leave(pin(), null);
    }

    /** Takes the words and the end that have arrived, unless a read is under way, which takes them itself. */
    private void catchUp() {
        if (lock.tryLock()) {
            try {
                Bypass source = bypass;
                if (source != null && !source.switched) {
                    hear(source, 0, false);
                }
                if (source != null && source.switched && source.equals(bypass)) {
                    try {
                        if (source.stream.peek(MemorySegment.ofArray(new byte[1]), 0, 1) == ByteStream.END) {
                            onEnd(source);
                        }
                    } catch (FabricException e) {
                        onFailure(source, e);
                    }
                }
            } catch (IOException onlyFromWaiting) {
                throw new AssertionError(onlyFromWaiting);
            } finally {
                lock.unlock();
            }
        }
    }

    /** The bypass to read or wait on next, or null for the kernel. */
    private @Nullable Bypass source() throws IOException {
        Bypass source = bypass;
        if (source != null && !source.switched) {
            hear(source, 0, false);
            source = bypass;
        }
        if (source != null && source.agreed && diverted) {
            return source;
        }
        FabricException failure = loss;
        if (failure != null) {
            throw new SocketException("Connection reset", failure);
        }
        return null;
    }

    /** How much of a read the kernel may serve. Beyond the limit, TCP may hold bytes that follow those of the ring. */
    private int allowed(int length) {
        Bypass source = bypass;
        return source != null && source.agreed ? (int) Math.min(length, source.limit - onKernel) : length;
    }

    private void onKernelRead(long count) {
        countKernel(count);
        Bypass source = bypass;
        if (source != null) {
            updateDiverted(source);
        }
    }

    private void updateDiverted(Bypass source) {
        boolean now = source.agreed && onKernel >= source.limit;
        if (now != diverted) {
            diverted = now;
            connection.onChange();
        }
    }

    private void hear(Bypass source, long timeoutNanos, boolean interruptible) throws IOException {
        try {
            if (!source.hearWriter(timeoutNanos, interruptible)) {
                onEnd(source);
                return;
            }
            if (source.switched && onKernel > source.limit) {
                throw new FabricException(Reason.PROTOCOL, "the peer switched at a byte that TCP had passed");
            }
            updateDiverted(source);
            if (source.switched) {
                connection.onSwitched(this, source);
            }
        } catch (FabricException e) {
            onFailure(source, e);
        }
    }

    /** Fills a further buffer of a scattering read, from bytes that are known to be in the ring. */
    private int takeMore(ByteBuffer target) throws IOException {
        Bypass source = bypass;
        return source != null && source.switched && diverted ? take(source, target, false) : 0;
    }

    private int take(Bypass source, ByteBuffer target, boolean blocking) throws IOException {
        checkWritable(target);
        int position = target.position();
        int length = target.remaining();
        int count =
                length == 0 ? 0 : take(source, view.of(target), position, length, blocking ? Deadline.NEVER : 0, true);
        target.position(position + count);
        return count;
    }

    /** Returns 0 if the time ran out, or if the caller must look again where the next byte is. */
    private int take(
            Bypass source, MemorySegment target, long offset, int length, long timeoutNanos, boolean interruptible)
            throws IOException {
        if (!source.switched) {
            hear(source, timeoutNanos, interruptible);
            return 0;
        }
        try {
            int count = source.read(target, offset, length, timeoutNanos, interruptible);
            if (count != ByteStream.END) {
                onWeft += count;
                return count;
            }
            onEnd(source);
        } catch (FabricException e) {
            onFailure(source, e);
        }
        return 0;
    }

    private void onEnd(Bypass source) {
        diverted = false;
        leave(source, "the peer has gone back to TCP, or closed");
    }

    private void onFailure(Bypass source, FabricException failure) {
        boolean complete = !source.agreed
                || !source.equals(bypass)
                || (source.outlivesWriter() && failure.reason() == Reason.CONNECTION_LOST);
        if (!complete) {
            loss = failure;
            pin();
        }
        diverted = false;
        leave(source, failure.getMessage());
    }

    private void setKernelTimeout(int millis) {
        if (millis != kernelTimeoutMillis) {
            kernelTimeoutMillis = millis;
            try {
                connection.kernel.setSoTimeout(millis);
            } catch (SocketException closed) {
                // The read says so in the JDK's own way.
            }
        }
    }

    private void lockBefore(Deadline deadline) throws SocketTimeoutException {
        if (deadline.nanos() == Deadline.NEVER) {
            lock.lock();
            return;
        }
        boolean interrupted = false;
        try {
            while (!lock.tryLock()) {
                try {
                    if (lock.tryLock(deadline.remaining(), TimeUnit.NANOSECONDS)) {
                        return;
                    }
                    throw timedOut();
                } catch (InterruptedException leftToTheRead) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static SocketTimeoutException timedOut() {
        return new SocketTimeoutException("Read timed out");
    }

    private static void checkWritable(ByteBuffer target) {
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
    }
}
