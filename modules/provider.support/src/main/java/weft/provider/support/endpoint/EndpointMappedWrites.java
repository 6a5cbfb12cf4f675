package weft.provider.support.endpoint;

import java.lang.foreign.MemorySegment;
import java.util.Objects;
import weft.device.BadBufferException;
import weft.fabric.CompletionKind;
import weft.fabric.FabricException;
import weft.fabric.MappedWrites;
import weft.fabric.Region;

/** A stream endpoint's {@link MappedWrites}: the link's, under the lock. */
record EndpointMappedWrites(StreamEndpoint endpoint, EndpointByteStream calls) implements MappedWrites {
    @Override
    public void map(Region region, long offset) throws FabricException {
        endpoint.queue.enter();
        try {
            endpoint.lifecycle.requireUp();
            link().map(region, offset);
        } finally {
            calls.flushAndExit();
        }
    }

    @Override
    public void unmap(long offset) {
        endpoint.queue.locked(() -> {
            if (endpoint.lifecycle.phase().isUp()) {
                link().unmap(offset);
            }
        });
    }

    @Override
    public int write(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        endpoint.queue.enter();
        try {
            endpoint.queue.progress(); // The peer may have replaced the mapping.
            calls.requireOutput();
            int count = endpoint.takesSendsNow() ? link().write(source, offset, length, mappedOffset) : 0;
            endpoint.sends.count(CompletionKind.WRITTEN, count);
            return count;
        } catch (BadBufferException e) {
            throw endpoint.onBadBuffer(e);
        } finally {
            calls.flushAndExit();
        }
    }

    private MappedWrites link() {
        return Objects.requireNonNull(endpoint.link().mapped());
    }
}
