package weft.provider.support;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.ConnectionInfo;
import weft.fabric.ConnectionRequest;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;

/** A {@link ConnectionRequest}, which sees to it that the protocol gets exactly one answer. */
final class Request implements ConnectionRequest, Member {
    private enum Answer {
        NONE,
        BY_PROGRAM,
        BY_FABRIC
    }

    private final FabricCore fabric;
    private final long id;
    private final EndpointOptions options;
    private final Incoming incoming;
    private final AtomicReference<Answer> answer = new AtomicReference<>(Answer.NONE);

    Request(FabricCore fabric, EndpointOptions options, Incoming incoming) {
        this.fabric = fabric;
        this.id = fabric.nextId();
        this.options = options;
        this.incoming = incoming;
    }

    @Override
    public Address remoteAddress() {
        return fabric.address(incoming.device(), incoming.remoteAddress());
    }

    @Override
    public byte[] privateData() {
        return incoming.privateData().clone();
    }

    @Override
    public Endpoint accept(CompletionQueue queue, byte[] privateData) {
        BufferChecks.atMost(privateData.length, fabric.limits().privateData(), "private data");
        BaseEndpoint endpoint = BaseEndpoint.create(fabric, fabric.own(queue), options, remoteAddress());
        Answer earlier = answer.getAndSet(Answer.BY_PROGRAM);
        if (earlier == Answer.BY_PROGRAM) {
            throw new IllegalStateException("the request from " + remoteAddress() + " has been answered already");
        }
        fabric.leave(this);
        // Only a closing fabric answers a request that the program holds, and then the endpoint cannot attach.
        if (!endpoint.accept(incoming, privateData.clone()) && earlier == Answer.NONE) {
            incoming.refuse();
        }
        return endpoint;
    }

    @Override
    public void reject(byte[] privateData) {
        BufferChecks.atMost(privateData.length, fabric.limits().privateData(), "private data");
        if (answer.compareAndSet(Answer.NONE, Answer.BY_PROGRAM)) {
            fabric.leave(this);
            fabric.counts().increment("requests_rejected");
            incoming.reject(privateData.clone());
        }
    }

    @Override
    public void list(List<ConnectionInfo> lines) {
        lines.add(new ConnectionInfo(
                id,
                options.kind(),
                ConnectionInfo.Direction.INCOMING,
                incoming.state(),
                null,
                remoteAddress(),
                Map.of()));
    }

    @Override
    public void close() {
        if (answer.compareAndSet(Answer.NONE, Answer.BY_FABRIC)) {
            fabric.leave(this);
            incoming.refuse();
        }
    }
}
