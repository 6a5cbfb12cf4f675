package weft.provider;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import weft.device.BufferAccess;
import weft.provider.support.link.Session;
import weft.provider.support.link.StreamLink;

/** A {@link Pipe}, which is promised, as a {@link StreamLink}, which changes with the data path. */
record PipeLink(Session session, Pipe pipe) implements StreamLink {
    @Override
    public void start() throws IOException {
        pipe.start();
    }

    @Override
    public int write(MemorySegment source, long offset, int length) {
        BufferAccess.probe(source, offset, length);
        try {
            int count = pipe.write(source, offset, length);
            BufferAccess.raiseFault(source);
            return count;
        } catch (RuntimeException | InternalError e) {
            throw BufferAccess.blame(e, source);
        }
    }

    @Override
    public boolean writable() {
        return pipe.writable();
    }

    @Override
    public void flush() {
        pipe.flush();
    }

    @Override
    public int available() {
        return pipe.available();
    }

    @Override
    public int peek(MemorySegment target, long offset, int length) {
        int count = Math.min(length, pipe.available());
        if (count > 0) {
            BufferAccess.probe(target, offset, count);
            try {
                pipe.peek(target, offset, count);
                BufferAccess.raiseFault(target);
            } catch (RuntimeException | InternalError e) {
                throw BufferAccess.blame(e, target);
            }
        }
        return count;
    }

    @Override
    public int read(MemorySegment target, long offset, int length) {
        return skip(peek(target, offset, length));
    }

    @Override
    public void skipAll() {
        skip(pipe.available());
    }

    private int skip(int count) {
        if (count > 0) {
            pipe.skip(count);
            session.wake();
        }
        return count;
    }

    @Override
    public boolean inputEnded() {
        return pipe.inputEnded();
    }

    @Override
    public void pump() {
        pipe.pump();
    }

    @Override
    public void shutdownOutput() {
        pipe.shutdownOutput();
    }

    @Override
    public void close() {
        pipe.close();
    }

    @Override
    public void release() {
        pipe.release();
    }

    @Override
    public void discard() {
        pipe.discard();
    }
}
