// Preloaded into QuakeSpasm, which runs no frame until a millisecond has passed on this clock.
#include <stdint.h>

uint32_t SDL_GetTicks(void) {
    static uint32_t milliseconds;
    return milliseconds += 2;
}
