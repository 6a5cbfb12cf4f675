package weft.provider.support.endpoint;

import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.progress.ProgressQueue;
import weft.provider.support.reliable.ReceivePool;

/** Creates a fabric's connected endpoints, for both the connecting and the accepting side. */
public record EndpointFactory(ProtocolContext context, Protocol protocol, ConnectionEvents events, LostData lostData) {
    /** Creates an endpoint that has yet to {@linkplain EndpointLifecycle#connect connect} or accept. */
    public EndpointLifecycle create(CompletionQueue given, EndpointOptions options, Address remote) {
        ProgressQueue queue = context.queues().own(given);
        if (options.sharedReceives() != null) {
            ReceivePool.of(options.sharedReceives(), queue); // Misuse must throw here, and not in the background.
        }
        boolean ownKind = options.kind() == context.provider().ownKind();
        return new EndpointLifecycle(
                context,
                events,
                lostData,
                queue,
                options,
                remote,
                lifecycle -> options.kind() == EndpointKind.STREAM
                        ? new StreamEndpoint(lifecycle, context, ownKind)
                        : new MessageEndpoint(lifecycle, context, ownKind));
    }
}
