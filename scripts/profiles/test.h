// What tests and properties include.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "scripts/profiles/plain.h"
