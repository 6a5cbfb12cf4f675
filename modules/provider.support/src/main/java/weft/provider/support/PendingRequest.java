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
import weft.provider.support.common.BufferChecks;
import weft.provider.support.common.FabricMember;
import weft.provider.support.endpoint.EndpointFactory;
import weft.provider.support.endpoint.EndpointLifecycle;
import weft.provider.support.link.InboundConnection;
import weft.provider.support.link.ProtocolContext;

/** A {@link ConnectionRequest}, which makes sure that the protocol gets exactly one answer. */
final class PendingRequest implements ConnectionRequest, FabricMember {
    private enum Answer {
        NONE,
        BY_PROGRAM,
        BY_FABRIC
    }

    private final EndpointFactory endpoints;
    private final ProtocolContext context;
    private final long id;
    private final EndpointOptions options;
    private final InboundConnection incoming;
    private final AtomicReference<Answer> answer = new AtomicReference<>(Answer.NONE);

    PendingRequest(EndpointFactory endpoints, EndpointOptions options, InboundConnection incoming) {
        this.endpoints = endpoints;
        this.context = endpoints.context();
        this.id = context.members().nextId();
        this.options = options;
        this.incoming = incoming;
    }

    @Override
    public Address remoteAddress() {
        return context.addresses().address(incoming.device(), incoming.remoteAddress());
    }

    @Override
    public byte[] privateData() {
        return incoming.privateData().clone();
    }

    @Override
    public Endpoint accept(CompletionQueue queue, byte[] privateData) {
        BufferChecks.atMost(privateData.length, context.provider().limits().privateData(), "private data");
        EndpointLifecycle endpoint = endpoints.create(queue, options, remoteAddress());
        Answer earlier = answer.getAndSet(Answer.BY_PROGRAM);
        if (earlier == Answer.BY_PROGRAM) {
            throw new IllegalStateException("the request from " + remoteAddress() + " has been answered already");
        }
        context.members().leave(this);
        // Only a closing fabric answers a request that the program holds, and then the endpoint cannot attach.
        if (!endpoint.accept(incoming, privateData.clone()) && earlier == Answer.NONE) {
            incoming.refuse();
        }
        return endpoint.endpoint();
    }

    @Override
    public void reject(byte[] privateData) {
        BufferChecks.atMost(privateData.length, context.provider().limits().privateData(), "private data");
        if (answer.compareAndSet(Answer.NONE, Answer.BY_PROGRAM)) {
            context.members().leave(this);
            context.counters().increment("requests_rejected");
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
            context.members().leave(this);
            incoming.refuse();
        }
    }
}
