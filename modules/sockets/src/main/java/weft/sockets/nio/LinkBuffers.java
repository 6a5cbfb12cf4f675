package weft.sockets.nio;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import weft.fabric.Buffers;
import weft.sockets.io.SegmentView;
import weft.sockets.link.Deadline;
import weft.sockets.link.SocketLink;

/** Moves a program's buffers over a link. A reader and a writer each have their own. Not thread-safe. */
final class LinkBuffers {
    private static final int GATHERED = 16;

    private final SegmentView view = new SegmentView();
    private SegmentView @Nullable [] gatheredViews;
    private @Nullable Buffers gathered;

    MemorySegment segmentOf(byte[] array) {
        return view.of(array);
    }

    int read(SocketLink link, ByteBuffer target, boolean blocking) throws IOException {
        if (link.isInputShut()) {
            return -1;
        }
        checkWritable(target);
        int position = target.position();
        int length = target.remaining();
        if (length == 0) {
            return 0;
        }
        int count = blocking
                ? link.readBlocking(view.of(target), position, length, Deadline.NEVER, false)
                : link.read(view.of(target), position, length);
        if (count > 0) {
            target.position(position + count);
        }
        return count;
    }

    long read(SocketLink link, ByteBuffer[] targets, int offset, int length, boolean blocking) throws IOException {
        if (link.isInputShut()) {
            return -1;
        }
        for (int i = offset; i < offset + length; i++) {
            checkWritable(targets[i]);
        }
        long total = 0;
        for (int i = offset; i < offset + length && (total == 0 || link.available() > 0); i++) {
            int count = read(link, targets[i], blocking && total == 0);
            if (count < 0) {
                return total == 0 ? count : total;
            }
            total += count;
            if (targets[i].hasRemaining()) {
                break;
            }
        }
        return total;
    }

    int write(SocketLink link, ByteBuffer source, boolean blocking) throws IOException {
        int position = source.position();
        int count = source.remaining();
        if (count == 0) {
            return 0;
        }
        if (blocking) {
            link.writeBlocking(view.of(source), position, count, false);
        } else {
            count = link.write(view.of(source), position, count);
        }
        source.position(position + count);
        return count;
    }

    long write(SocketLink link, ByteBuffer[] sources, int offset, int length, boolean blocking) throws IOException {
        long total = 0;
        for (int from = offset, end = offset + length; from < end; from += GATHERED) {
            int to = Math.min(end, from + GATHERED);
            total += to - from > 1 ? writeTogether(link, sources, from, to) : 0;
            for (int i = from; i < to; i++) {
                try {
                    total += write(link, sources[i], blocking);
                } catch (IOException e) {
                    if (total == 0) {
                        throw e;
                    }
                }
                if (sources[i].hasRemaining()) {
                    return total;
                }
            }
        }
        return total;
    }

    /** A header and its body travel as one message. */
    private long writeTogether(SocketLink link, ByteBuffer[] sources, int from, int to) {
        if (gathered == null || gatheredViews == null) {
            gathered = Buffers.withCapacity(GATHERED);
            gatheredViews = new SegmentView[GATHERED];
            Arrays.setAll(gatheredViews, _ -> new SegmentView());
        }
        long count;
        try {
            for (int i = from; i < to; i++) {
                gathered.add(gatheredViews[i - from].of(sources[i]), sources[i].position(), sources[i].remaining());
            }
            count = link.writeDirectly(gathered);
        } finally {
            gathered.clear();
        }
        long left = count;
        for (int i = from; left > 0; i++) {
            int taken = (int) Math.min(left, sources[i].remaining());
            sources[i].position(sources[i].position() + taken);
            left -= taken;
        }
        return count;
    }

    private static void checkWritable(ByteBuffer target) {
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
    }
}
