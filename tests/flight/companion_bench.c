/* Stands in for the camera and brain of a companion under test. */
#include "flight/companion.h"

void see(darter_companion *companion, const darter_command *command)
{
    companion->inputs.command = *command;
    companion->inputs.got |= DARTER_GOT_FRAME | DARTER_GOT_GYRO;
}
