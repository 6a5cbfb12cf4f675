package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.device.BadBufferException;
import weft.device.FrameRing;
import weft.fabric.Buffers;
import weft.fabric.ByteStream;
import weft.fabric.FabricException;
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.Failures;
import weft.provider.support.progress.Awaitable;
import weft.provider.support.ring.RingStream;

/** A stream endpoint's {@link ByteStream}. A call polls the devices only when it would otherwise move too little. */
final class EndpointByteStream extends FrameSender implements ByteStream, Awaitable {
    private final StreamEndpoint endpoint;

    EndpointByteStream(StreamEndpoint endpoint) {
        super(endpoint.lifecycle);
        this.endpoint = endpoint;
    }

    @Override
    public int write(MemorySegment source, long offset, int length) throws FabricException {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        return offer(source, offset, length, 0) ? length : writeSlowly(source, offset, length);
    }

    @Override
    boolean takesFrame(int length) {
        return length >= 1 && length <= FrameRing.LONGEST;
    }

    private int writeSlowly(MemorySegment source, long offset, int length) throws FabricException {
        queue.enter();
        try {
            requireOutput();
            int count = writeSome(source, offset, length);
            if (count == 0) {
                requireOutput();
            }
            return count;
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            flushAndExit();
        }
    }

    @Override
    public long write(Buffers sources) throws FabricException {
        queue.enter();
        try {
            requireOutput();
            long total = 0;
            for (int i = 0; i < sources.size(); i++) {
                int count = writeSome(sources.segment(i), sources.offset(i), sources.length(i));
                total += count;
                if (count < sources.length(i)) {
                    break;
                }
            }
            if (total == 0) {
                requireOutput();
            }
            return total;
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            flushAndExit();
        }
    }

    private int writeSome(MemorySegment source, long offset, int length) {
        int count = endpoint.takesSendsNow() ? endpoint.link().write(source, offset, length) : 0;
        if (count < length) {
            endpoint.flush();
            queue.progress();
            if (endpoint.takesSendsNow()) {
                count += endpoint.link().write(source, offset + count, length - count);
            }
            if (count == 0) {
                sends.countRefusal();
            }
        }
        sends.countBytes(count);
        queue.progressIfDue();
        return count;
    }

    void flushAndExit() {
        try {
            endpoint.flush();
        } finally {
            queue.exit();
        }
    }

    void requireOutput() throws FabricException {
        if (lifecycle.phase().isClosed()) {
            throw lifecycle.closedHere();
        }
        if (endpoint.isOutputShut()) {
            throw endpoint.outputShutHere();
        }
        if (lifecycle.phase().isOver()) {
            throw Failures.rethrown(lifecycle.whyNoMoreSends());
        }
    }

    @Override
    public int read(MemorySegment target, long offset, int length) throws FabricException {
        checkTarget(target, offset, length);
        queue.enter();
        try {
            queue.progressIfDue();
            int count = readSome(target, offset, length);
            if (count == 0) {
                queue.progress();
                count = readSome(target, offset, length);
            }
            return count > 0 ? count : nothingRead(length > 0);
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            flushAndExit();
        }
    }

    @Override
    public int readWithin(MemorySegment target, long offset, int length, long timeoutNanos) throws FabricException {
        checkTarget(target, offset, length);
        queue.enter();
        try {
            queue.progressIfDue();
            int count = readSome(target, offset, length);
            if (count == 0 && length > 0) {
                queue.awaitTraffic(this, READABLE, timeoutNanos);
                count = readSome(target, offset, length);
            }
            return count > 0 ? count : nothingRead(length > 0);
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            flushAndExit();
        }
    }

    @Override
    public long read(Buffers targets) throws FabricException {
        long room = 0;
        for (int i = 0; i < targets.size(); i++) {
            BufferChecks.writable(targets.segment(i));
            room += targets.length(i);
        }
        queue.enter();
        try {
            long total = 0;
            boolean more = lookForInput(room);
            for (int i = 0; more && i < targets.size(); i++) {
                int count = endpoint.link().read(targets.segment(i), targets.offset(i), targets.length(i));
                total += endpoint.receives.countBytes(count);
                more = count == targets.length(i);
            }
            return total > 0 ? total : nothingRead(room > 0);
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            flushAndExit();
        }
    }

    @Override
    public int peek(MemorySegment target, long offset, int length) throws FabricException {
        checkTarget(target, offset, length);
        queue.enter();
        try {
            int count = lookForInput(length) ? endpoint.link().peek(target, offset, length) : 0;
            return count > 0 ? count : nothingRead(length > 0);
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            queue.exit();
        }
    }

    private int readSome(MemorySegment target, long offset, int length) {
        if (!endpoint.takesReads()) {
            return 0;
        }
        RingStream ring = endpoint.ring();
        return endpoint.receives.countBytes(
                ring != null
                        ? ring.read(target, offset, length)
                        : endpoint.link().read(target, offset, length));
    }

    private static void checkTarget(MemorySegment target, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.byteSize());
        BufferChecks.writable(target);
    }

    private boolean lookForInput(long wanted) {
        if (unread() < wanted) {
            queue.progress();
        }
        return endpoint.takesReads();
    }

    /** No poll may come between the empty read and this call, or the end could overtake the last bytes. */
    private int nothingRead(boolean hadRoom) throws FabricException {
        if (lifecycle.phase().isClosed()) {
            throw lifecycle.closedHere();
        }
        if (!hadRoom || !endpoint.receives.isEmpty()) {
            return 0;
        }
        if (endpoint.inputEnded()) {
            return END;
        }
        FabricException failure = endpoint.failure();
        if (failure != null) {
            throw Failures.rethrown(failure);
        }
        return 0;
    }

    private int unread() {
        return endpoint.takesReads() ? endpoint.link().available() : 0;
    }

    @Override
    public int available() {
        queue.enter();
        try {
            queue.progress();
            return unread();
        } finally {
            queue.exit();
        }
    }

    @Override
    public int readiness() {
        queue.enter();
        try {
            queue.progress();
            return ready();
        } finally {
            queue.exit();
        }
    }

    private int ready() {
        if (lifecycle.phase().isOver() || lifecycle.phase().isClosed()) {
            return READABLE | WRITABLE | HANG_UP | (endpoint.failure() != null ? ERROR : 0);
        }
        return (isReadable() ? READABLE : 0) | (isWritable() ? WRITABLE : 0);
    }

    private boolean isReadable() {
        return (endpoint.takesReads() && endpoint.link().readable())
                || (endpoint.receives.isEmpty() && endpoint.inputEnded());
    }

    private boolean isWritable() {
        return endpoint.isOutputShut()
                || (endpoint.takesSendsNow() && endpoint.link().writable());
    }

    @Override
    public boolean holds(int wanted) {
        if (wanted == READABLE) {
            return isReadable()
                    || lifecycle.phase().isOver()
                    || lifecycle.phase().isClosed();
        }
        // Closing also ends a wait for an error that can no longer come.
        return (ready() & wanted) != 0 || lifecycle.phase().isClosed();
    }

    @Override
    public int await(int wanted, long timeoutNanos) throws FabricException {
        queue.enter();
        try {
            queue.awaitTraffic(this, wanted, timeoutNanos);
            return ready();
        } finally {
            queue.exit();
        }
    }

    @Override
    public boolean notifyWhen(int wanted, Runnable action) {
        queue.enter();
        try {
            queue.waiters().removeAction(this, action);
            if (wanted == 0) {
                return true;
            }
            queue.progress();
            if (holds(wanted)) {
                return false;
            }
            queue.waiters().addAction(this, wanted, action);
            return true;
        } finally {
            queue.exit();
        }
    }

    @Override
    public void shutdownOutput() {
        queue.locked(() -> endpoint.shutOutput());
    }

    @Override
    public void shutdownInput() {
        queue.locked(() -> endpoint.shutInput());
    }
}
