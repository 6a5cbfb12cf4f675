package weft.provider.support;

import weft.fabric.Address;
import weft.fabric.CompletionQueue;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;

/** Creates a fabric's connected endpoints, for both the connecting and the accepting side. */
record EndpointFactory(ProtocolContext context, Protocol protocol, ConnectionEvents events, LostData lostData) {
    /** Creates an endpoint that has yet to {@linkplain BaseEndpoint#connect connect} or accept. */
    BaseEndpoint create(CompletionQueue given, EndpointOptions options, Address remote) {
        ProgressQueue queue = context.queues().own(given);
        if (options.sharedReceives() != null) {
            ReceivePool.of(options.sharedReceives(), queue); // Misuse must throw here, and not in the background.
        }
        boolean ownKind = options.kind() == protocol.nativeKind();
        return new BaseEndpoint(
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
