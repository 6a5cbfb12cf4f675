package weft.fabric;

import org.jspecify.annotations.Nullable;

/**
 * An endpoint has entered a state.
 *
 * @param endpoint the endpoint whose state changed
 * @param state the state that it entered, and may since have left
 * @param failure the cause, if that state is {@link EndpointState#FAILED}
 */
public record ConnectionEvent(
        Endpoint endpoint, EndpointState state, @Nullable FabricException failure) {}
